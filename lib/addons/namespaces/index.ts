import { type AddonContext, defineAddon, listOf } from '../../addon';
import { kindsToRead, whyInUse, whyNotIsolated } from './in-use';
import { ENFORCE_LABEL, type NamespacesOptions, options } from './options';
import { groupBindings, NETWORK_POLICY, presetsFor } from './presets';

export const Namespaces = defineAddon({
  contract: 1,
  isBuiltIn: true,
  name: 'namespaces',
  description: 'Namespaces: created, adopted or only labelled, and never deleted. Presets add limits and access.',
  options,
  reads: kindsToRead,
  render(context) {
    for (const name of context.options.names) declareNamespace(context, name);
  },
});

function declareNamespace(context: AddonContext<NamespacesOptions>, name: string): void {
  const { cluster, options: given } = context;
  const presets = presetsFor(name, given);
  const inUse = presets.length > 0 || given.podSecurity ? whyInUse(context, name) : undefined;
  const leftOut = new Map<string, string[]>();
  const leaveOut = (option: string, why: string): void => void leftOut.set(why, [...(leftOut.get(why) ?? []), option]);

  let level: string | undefined = given.podSecurity;
  if (level && inUse) {
    // Declaring the live level keeps it if we set it, and changes nothing if someone else did.
    level = cluster.get('Namespace', name)?.metadata.labels?.[ENFORCE_LABEL];
    if (level !== given.podSecurity) leaveOut('podSecurity', inUse);
  }
  const labels = { ...given.labels, ...(level ? { [ENFORCE_LABEL]: level } : {}) };
  context.add([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels, annotations: given.annotations } }]);

  for (const { option, kind, object } of presets) {
    const live = cluster.get(kind, object.metadata.name, name);
    const isApplied = live !== undefined && cluster.isOurs(live);
    const why = isApplied
      ? undefined
      : (inUse ?? (kind === NETWORK_POLICY ? whyNotIsolated(context, name) : undefined));
    if (why) leaveOut(option, why);
    context.add([object], { skip: why && `left out of this namespace, because ${why}` });
  }
  context.add(groupBindings(name, given));

  for (const [why, names] of leftOut) {
    context.warn(
      'preset-left-out',
      `Namespace ${name} does not get ${listOf(names)}, because ${why}.`,
      `Check that the workloads there will still run with it, then add ${name} to evenIfInUse.`,
    );
  }
}
