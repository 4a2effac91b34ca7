import { join, relative, sep } from 'node:path';
import { toYaml } from '../../kubernetes/yaml/write';
import type { CapabilityState, Diagnosis } from '../../plan/capabilities/diagnosis';
import { ownFolder } from '../../support/own-package';
import { printable } from '../../support/text';
import type { NewPlatform } from '../new-platform';
import { appStarter } from './app-starters';
import { nodeProjectIn } from './node-project';
import type { Starter } from './starter';

export type Template = 'yaml' | 'cdk8s' | 'cdktf';

/** A project that plans cleanly on the cluster as it is, with a comment on what the cluster has and lacks. */
export async function starterFor(
  template: Template,
  platform: NewPlatform,
  diagnosis: Diagnosis,
  folder: string,
): Promise<Starter> {
  const stateOf = (capability: string): CapabilityState | undefined =>
    diagnosis.capabilities.find((state) => state.name === capability);
  const withTraefik = stateOf('ingress')?.status === 'missing' || stateOf('traefik')?.provider !== undefined;
  const findings = diagnosis.capabilities
    .filter(
      (state) => state.name !== 'traefik' && !(withTraefik && state.name === 'ingress' && state.status === 'missing'),
    )
    .map(({ name: capability, status, provider, remedy = '' }) =>
      printable(`${capability}: ${provider ?? `${status}. ${remedy}`}`).replaceAll('\n', ' '),
    );
  const notes = [
    'What the cluster had when this was written (run "brownfield doctor" for the current state):',
    ...findings.map((line) => `  ${line}`),
  ];
  return template === 'yaml'
    ? yamlStarter(platform, notes, withTraefik, folder)
    : appStarter(template, platform, notes, withTraefik, nodeProjectIn(folder));
}

function yamlStarter(
  { name, id }: NewPlatform,
  notes: readonly string[],
  withTraefik: boolean,
  folder: string,
): Starter {
  const schema = relative(folder, join(ownFolder(), 'schema/brownfield.json')).replaceAll(sep, '/');
  const config = [
    `# yaml-language-server: $schema=./${schema}`,
    ...notes.map((note) => `# ${note}`),
    '',
    `${toYaml({ name }).trim()} # permanent: it marks what this platform manages`,
    `id: ${id} # permanent: it tells this platform from another of its name`,
    'addons: # "brownfield addons" lists more',
    '  - use: namespaces',
    '    with: { names: [apps] }',
    ...(withTraefik ? ['  - use: traefik # reused if one runs, and installed if not'] : []),
  ];
  return {
    files: { 'brownfield.yaml': `${config.join('\n')}\n` },
    next: () => ['brownfield plan', 'brownfield apply'],
  };
}
