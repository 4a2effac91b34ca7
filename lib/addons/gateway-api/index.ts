import { type AddonContext, compareVersions, defineAddon, textAt } from '../../addon';
import { CAPABILITY, GATEWAYS, knowledge } from './knowledge';
import { type GatewayApiOptions, options } from './options';
import { blockIfPolicyRefuses, CRD, POLICY, shouldInstallPolicy } from './policy';
import { DEFAULT_VERSION, pinOf, RELEASES } from './releases';

export const GatewayApi = defineAddon({
  contract: 1,
  isBuiltIn: true,
  name: 'gateway-api',
  description: "The Gateway API's standard CRDs, without a controller: installs them, or reuses the existing ones.",
  options,
  provides: [CAPABILITY],
  knowledge,
  kubernetes: ({ version = DEFAULT_VERSION }) => ({ min: RELEASES[version].kubernetes }),
  reads: [POLICY],
  witness: () => ({ kind: CRD, name: GATEWAYS }),
  outputs: {
    version: {
      description: 'The release of the CRDs, such as v1.2.1.',
      value: (context) =>
        textAt(context.capability(CAPABILITY), 'version') ?? {
          missing: 'the existing CRDs do not say which release they are from',
        },
    },
  },
  detect: ({ cluster }) => cluster.find(CAPABILITY),
  render: install,
  reuse(context, { facts }) {
    const { version } = context.options;
    const theirs = textAt(facts, 'version');
    if (version === undefined || (theirs !== undefined && compareVersions(theirs, version) >= 0)) return;
    context.warnOfIgnoredOptions(
      ['version'],
      `It may lack kinds and fields of ${version}. Ask its owner to upgrade it, or remove version for this cluster.`,
    );
  },
});

async function install(context: AddonContext<GatewayApiOptions>): Promise<void> {
  const { version = DEFAULT_VERSION } = context.options;
  const { crds, policy } = RELEASES[version];
  if (policy === undefined) blockIfPolicyRefuses(context, version);
  const isGuarded = policy !== undefined && shouldInstallPolicy(context, version);

  const pins = Object.entries(crds).map(([plural, sha256]) => pinOf(version, plural, sha256));
  const files = await Promise.all(pins.map((pin) => context.fetchManifests(pin)));
  // Under the policy no CRD may stay behind at an older release, so one that cannot be upgraded blocks the plan.
  context.add(files.flat(), isGuarded ? { needs: { fields: 'all' } } : {});
  if (isGuarded) context.add(await context.fetchManifests(pinOf(version, 'vap_safeupgrades', policy)));
  context.provide(CAPABILITY, { version });
}
