import { Unknown } from '../cluster/cluster';
import { isManaged, reusedGroup } from '../cluster/inventory';
import type { Ownership } from '../cluster/ownership';
import { blame } from '../constructs/addon';
import { objectsUnder } from '../constructs/tree';
import { CRD, keyOf, NAMESPACE, parseKey } from '../kubernetes/identity';
import { compareVersions } from '../kubernetes/version';
import type { Provision } from '../plan/capabilities/provision';
import type { AddonOutcome, OnExisting } from '../plan/declaration';
import { error, isError, type Problem, warning } from '../plan/problem';
import type { OrderedAddon } from './addon-order';
import { type Added, Rendering, type RenderSetting } from './rendering';

export interface RenderedAddon {
  readonly outcome: AddonOutcome;
  readonly added: readonly Added[];
  readonly problems: readonly Problem[];
}

export interface AddonSetting extends RenderSetting {
  readonly ownership: Ownership;
  readonly onExisting: OnExisting;
  /** Whether the user has set `adopt` on this very object. */
  readonly isTakenOver: (key: string) => boolean;
}

type Verdict = Pick<AddonOutcome, 'action' | 'reason' | 'group' | 'owner'>;

/** Decides whether to install an addon or to reuse an equivalent, and collects what it declares either way. */
export async function renderAddon(ordered: OrderedAddon, setting: AddonSetting): Promise<RenderedAddon> {
  const { addon, name, group, provides, requires, witness } = ordered;
  const { definition, options } = addon;
  const rendering = new Rendering(name, { ...setting, directory: addon.directory ?? setting.directory });
  let verdict: Verdict;
  try {
    const isInstalled = definition.detect !== undefined && isInstalledByUs(ordered, setting);
    const found = isInstalled ? undefined : await rendering.run(options, (context) => definition.detect?.(context));
    const isTakenOver = found?.evidence !== undefined && setting.isTakenOver(keyOf(found.evidence));
    if (found && !isTakenOver) {
      verdict = await reuse(ordered, found, rendering, setting);
    } else {
      rendering.problems.push(...versionProblems(ordered, setting.cluster.version, isInstalled));
      await rendering.run(options, (context) => definition.render(context));
      for (const capability of provides) if (!setting.provided.has(capability)) setting.provided.set(capability, {});
      const reason = isInstalled
        ? 'this platform installed it'
        : definition.detect
          ? 'no working equivalent is in the cluster'
          : 'declared';
      verdict = {
        action: 'install',
        reason: isTakenOver ? 'it takes over the installation that is there' : reason,
        group,
      };
    }
  } catch (cause) {
    if (!Unknown.is(cause)) throw blame(name, definition, cause);
    rendering.problems.push(
      error('unknown', `The addon ${name} cannot be planned, because ${cause.message}.`, cause.remedy),
    );
    verdict = { action: 'blocked', reason: cause.message, group };
  }

  const { added, expected, terraform, files, problems } = rendering;
  if (verdict.action !== 'blocked' && problems.some(isError)) {
    verdict = {
      ...verdict,
      action: 'blocked',
      reason: verdict.action === 'reuse' ? `${verdict.reason}, but does not serve as it is` : 'see its problems',
    };
  }
  const heldBy = verdict.group === group ? (definition.heldBy ?? []) : [];
  return {
    outcome: {
      name,
      ...verdict,
      provides,
      requires,
      heldBy,
      expected,
      terraform,
      files,
      witness,
    },
    added: [...added, ...objectsUnder(addon).map((placed) => ({ ...placed, options: {} }))],
    problems,
  };
}

/** An addon that we installed stays installed when an equivalent turns up. What a destroy left behind does not count. */
function isInstalledByUs({ group, witness }: OrderedAddon, { cluster, ownership }: AddonSetting): boolean {
  const listed = [...ownership.inventory.objects].filter(([, entry]) => entry.group === group && isManaged(entry));
  // The witness tells even when the inventory is lost.
  return [...(witness ? [witness] : []), ...listed.map(([key]) => parseKey(key))].some(({ kind, name, namespace }) => {
    if (kind === NAMESPACE || kind === CRD || kind.startsWith('PersistentVolume')) return false;
    const live = cluster.get(kind, name, namespace);
    return live !== undefined && cluster.isOurs(live);
  });
}

async function reuse(
  { addon, name, group, provides }: OrderedAddon,
  found: Provision,
  rendering: Rendering,
  setting: AddonSetting,
): Promise<Verdict> {
  const owner = found.evidence && setting.cluster.ownerOf(found.evidence);
  const reason = `${found.provider} is there${owner ? `, managed by ${owner.name}` : ''}`;
  if ((addon.common.onExisting ?? setting.onExisting) === 'fail') {
    rendering.problems.push(
      error(
        'already-exists',
        `The addon ${name}: ${reason}, and onExisting is "fail".`,
        'Remove the addon, or set onExisting to auto.',
      ),
    );
    return { action: 'blocked', reason, group, owner: owner?.name };
  }
  if (found.doubt) {
    rendering.problems.push(
      warning(
        'uncertain-equivalent',
        `The addon ${name} reuses ${found.provider}, but ${found.doubt}.`,
        'Check that it works.',
      ),
    );
  }
  if (owner?.tool === 'platform') {
    const message = `The addon ${name} reuses that of ${owner.name}, which does not know of this platform and may remove it.`;
    rendering.problems.push(
      warning(
        'other-platform',
        message,
        'If that is this platform under an earlier name, change the name back: it is permanent.',
      ),
    );
  }
  for (const capability of provides) setting.provided.set(capability, found.facts);
  await rendering.run(addon.options, (context) => addon.definition.reuse?.(context, found));
  return { action: 'reuse', reason, group: reusedGroup(group), owner: owner?.name };
}

function versionProblems(
  { name, kubernetes: { min, max } }: OrderedAddon,
  version: string | undefined,
  isInstalled: boolean,
): Problem[] {
  if (version === undefined) return [];
  const bound =
    min && compareVersions(version, min) < 0
      ? `${min} or later`
      : max && compareVersions(version, max) > 0
        ? `${max} or earlier`
        : undefined;
  // A cluster upgrade must not wedge what is running.
  const report = isInstalled && bound?.endsWith('earlier') ? warning : error;
  return bound
    ? [
        report(
          'kubernetes-version',
          `The addon ${name} requires Kubernetes ${bound}, and the cluster has ${version}.`,
          'Choose a version of the addon that fits, or upgrade the cluster.',
        ),
      ]
    : [];
}
