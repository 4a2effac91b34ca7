/** How a set of corrections turned out. */
export interface Outcome {
  /** From Helm's manifest. It is infinite if the chart does not render. */
  readonly distance: number;
  /** The same for two sets that leave the same differences. */
  readonly signature: string;
}

/**
 * The fewest corrections that bring a chart nearest to Helm's manifest. Each attempt is a render, so they are tried in
 * groups, and a group is halved only if it has an effect.
 */
export async function neededAmong<Correction, Result extends Outcome>(
  corrections: readonly Correction[],
  uncorrected: Result,
  attempt: (chosen: readonly Correction[]) => Promise<Result>,
): Promise<{ readonly chosen: readonly Correction[]; readonly result: Result }> {
  const none = { chosen: [] as readonly Correction[], result: uncorrected };
  if (uncorrected.distance === 0 || corrections.length === 0) return none;
  const all = { chosen: corrections, result: await attempt(corrections) };
  const isRendered = Number.isFinite(uncorrected.distance);
  if (isRendered && all.result.signature === uncorrected.signature) return none;

  let best = all;
  const toggle = async (group: readonly Correction[], isAdding: boolean): Promise<void> => {
    const chosen = corrections.filter((one) => (group.includes(one) ? isAdding : best.chosen.includes(one)));
    if (chosen.length === best.chosen.length || (isAdding && best.result.distance === 0)) return;
    const result = chosen.length === 0 ? uncorrected : await attempt(chosen);
    const isSame = result.signature === best.result.signature;
    const isNearer = result.distance < best.result.distance;
    const isSingle = group.length === 1;
    const isAsNear = isSingle && Number.isFinite(result.distance) && result.distance === best.result.distance;
    if (isAdding ? isSingle && isNearer : isSame || isAsNear || (isSingle && isNearer)) best = { chosen, result };
    else if (!isSame && !isSingle) await inHalves(group, isAdding);
  };
  const inHalves = async (group: readonly Correction[], isAdding: boolean): Promise<void> => {
    const middle = Math.ceil(group.length / 2);
    await toggle(group.slice(0, middle), isAdding);
    await toggle(group.slice(middle), isAdding);
  };

  // Taking away finds corrections that only work together. Adding gets past those that break the chart.
  await inHalves(corrections, false);
  if (best.result.distance >= uncorrected.distance) best = none;
  await inHalves(corrections, true);
  return best;
}
