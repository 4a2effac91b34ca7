import { existsSync } from 'node:fs';
import { contextOf } from '../../cli/context';
import { stoppingOnSignals } from '../../cli/signals';
import { EXIT, type Terminal } from '../../cli/terminal';
import { settingsOf, type WritingFlags } from '../../cli/writing';
import { describeKey, keyOf, type ObjectKey } from '../../kubernetes/objects/identity';
import { DEFAULT_OUTPUT } from '../../model/default-output';
import { loadDestination } from '../destination';
import { eject, type Ejection } from '.';

export async function run(flags: WritingFlags, terminal: Terminal, [addon = '']: readonly string[]): Promise<number> {
  const output = flags.output ?? DEFAULT_OUTPUT.terraform;
  const { platform, settings, context } = await loadDestination(
    flags,
    settingsOf({ ...flags, output }),
    contextOf(flags, terminal, describe),
  );
  const ejection = await stoppingOnSignals(context, (own) => eject(platform, addon, settings, own));
  const hasOutput =
    ejection.isDelivered ||
    flags.target === 'terraform' ||
    [output, DEFAULT_OUTPUT.yaml].some((one) => existsSync(one));
  terminal.out(
    `Ejected. Now remove the addon ${addon} from the config.\n` +
      (hasOutput ? 'The output of synth may still have its objects, so run synth again before you apply that.\n' : '') +
      `Its values are in: helm get values ${ejection.release.name} -n ${ejection.storageNamespace}\n`,
  );
  return EXIT.fine;
}

function describe(ejection: Ejection): string {
  const { addon, release, revision, isStored, manifests, leftovers, dependants, warnings } = ejection;
  const staying = ejection.staying.map(keyOf);
  const section = (heading: string, keys: readonly ObjectKey[]): string[] =>
    keys.length > 0 ? [heading, ...keys.map((key) => `  ${describeKey(key)}`)] : [];
  // Helm goes by its manifest, and not by the live object.
  const isKept = (key: ObjectKey): boolean =>
    manifests.get(key)?.metadata.annotations?.['helm.sh/resource-policy']?.trim().toLowerCase() === 'keep';
  return [
    `The addon ${addon} becomes revision ${revision} of the Helm release ${release.namespace}/${release.name}. Nothing restarts, and no hook runs.`,
    ...(isStored ? ['An interrupted run already stored that revision. This run finishes the job.'] : []),
    ...section(
      'Helm will manage, and "helm uninstall" may delete:',
      staying.filter((key) => manifests.has(key) && !isKept(key)),
    ),
    ...section(
      'Helm will manage, and "helm uninstall" keeps because of helm.sh/resource-policy:',
      staying.filter(isKept),
    ),
    ...section(
      "Left in place, without brownfield's labels and annotations:",
      staying.filter((key) => !manifests.has(key)),
    ),
    ...section(
      'Left in place, and no longer owned by what is deleted:',
      dependants.detached.map(({ key }) => key),
    ),
    ...section('Deleted, because only brownfield needs them:', [...leftovers.map(keyOf), ...dependants.pods]),
    'The next "helm upgrade" undoes whatever the config sets outside the chart\'s values, such as patches.',
    ...warnings.map((warning) => `warning: ${warning}`),
    '',
  ].join('\n');
}
