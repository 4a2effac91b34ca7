import type { ObjectKey } from '../../kubernetes/objects/identity';
import { PLATFORM_ADDON_ID } from '../../model/inventory';
import type { Plan } from '../../model/plan';
import { isInventoryStep, isManagedStep, type ManagedStep, stageOfStep } from '../../model/step';
import { linksOf } from '../../plan/schedule/links';
import { groupBy } from '../../support/collections';

/** An addon's orders are from -499 to 499. */
const WAVES_OF_AN_ADDON = 1000;

/**
 * Argo CD applies an Application wave by wave, and waits until each is healthy. An object's wave depends only on its own
 * order and on its addon's providers, so that other addons come and go without touching it.
 */
export function syncWavesOf({ steps, addons, schedule }: Plan): Map<ObjectKey, number> {
  const depths = new Map<string, number>();
  for (const [addon, { after }] of linksOf(addons))
    depths.set(addon, Math.max(-1, ...after.map((provider) => depths.get(provider) ?? 0)) + 1);
  const afterAll = Math.max(-1, ...depths.values()) + 1;
  const early = new Set(schedule.early.flatMap(({ keys }) => keys));

  const ordered = steps
    .filter(isManagedStep)
    .filter((step) => !isInventoryStep(step) && stageOfStep(step) !== 'retained');
  const waves = new Map<ObjectKey, number>();
  for (const [addon, own] of groupBy(ordered, (step) => step.addon)) {
    for (const step of own) {
      const depth = step.entry.addonId === PLATFORM_ADDON_ID ? afterAll : (depths.get(addon) ?? 0);
      const wave = depth * WAVES_OF_AN_ADDON + orderOf(step, own);
      // What repairs a webhook must not wait behind the objects that the webhook refuses.
      waves.set(step.key, early.has(step.key) ? Math.min(wave, 0) : wave);
    }
  }
  return waves;
}

/** The first post hook starts with its chart, as under Helm, because the chart's pods may be waiting for it. */
function orderOf({ entry: { order }, declaration }: ManagedStep, ofAddon: readonly ManagedStep[]): number {
  const { turn } = declaration.handling;
  if (turn?.number !== 1 || turn.awaitsChart) return order;
  const before = ofAddon.filter((step) => !step.declaration.handling.turn && step.entry.order < order);
  return before.length > 0 ? Math.max(...before.map(({ entry }) => entry.order)) : 0;
}
