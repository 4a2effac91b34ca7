import { join, relative, sep } from 'node:path';
import { toYaml } from '../kubernetes/yaml-write';
import type { CapabilityState, Diagnosis } from '../plan/capabilities/diagnosis';
import { printable } from './format/rows';
import { ownFolder, ownOrigin, ownPackage } from './own-package';

export type Template = 'yaml' | 'cdk8s' | 'cdktf';

export interface Starter {
  readonly files: Readonly<Record<string, string>>;
  /** The commands to run next. */
  readonly next: (hasOwnPackage: boolean) => readonly string[];
}

/** A project that plans cleanly on the cluster as it is, with a comment on what the cluster has and lacks. */
export function starterFor(template: Template, name: string, diagnosis: Diagnosis, folder: string): Starter {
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
    'What the cluster had when this was written ("brownfield doctor" tells again):',
    ...findings.map((line) => `  ${line}`),
  ];
  return template === 'yaml'
    ? yamlStarter(name, notes, withTraefik, folder)
    : appStarter(template, name, notes, withTraefik);
}

function yamlStarter(name: string, notes: readonly string[], withTraefik: boolean, folder: string): Starter {
  const schema = relative(folder, join(ownFolder(), 'schema/brownfield.json')).replaceAll(sep, '/');
  const config = [
    `# yaml-language-server: $schema=./${schema}`,
    ...notes.map((note) => `# ${note}`),
    '',
    `${toYaml({ name }).trim()} # permanent: it marks what this platform manages`,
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

const CDK8S_MAIN = `import { formatPlan, synthYaml } from 'brownfield';
import platform from './platform';

// Reads the cluster of your kubeconfig, and writes dist/.
synthYaml(platform, { onProgress: console.error })
  .then((plan) => console.error(formatPlan(plan)))
  .catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
`;

const CDKTF_MAIN = `import { delimiter } from 'node:path';
import { KubernetesProvider } from '@cdktf/provider-kubernetes/lib/provider';
import { formatPlan } from 'brownfield';
import { mount } from 'brownfield/cdktf';
import { App } from 'cdktf';
import platform from './platform';

const app = new App();
// The provider reads KUBE_CONFIG_PATH by itself, but not KUBECONFIG.
const configPaths = process.env.KUBE_CONFIG_PATH ? undefined : (process.env.KUBECONFIG ?? '~/.kube/config').split(delimiter);

// Reads the cluster of your kubeconfig, and adds three stacks to the app.
mount(app, platform, { configure: (stack) => new KubernetesProvider(stack, 'kubernetes', { configPaths }) })
  .then(({ plan }) => {
    console.log(formatPlan(plan));
    app.synth();
  })
  .catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
`;

function appStarter(
  template: 'cdk8s' | 'cdktf',
  name: string,
  notes: readonly string[],
  withTraefik: boolean,
): Starter {
  const { dependencies, devDependencies } = ownPackage();
  const ranges: Record<string, string> = { ...dependencies, ...devDependencies, brownfield: ownOrigin() };
  const packages = [
    'brownfield',
    'constructs',
    'jiti',
    ...(template === 'cdk8s' ? ['cdk8s', 'cdk8s-cli'] : ['cdktf', '@cdktf/provider-kubernetes']),
  ];
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
  const platform = [
    `import { Namespaces, Platform${withTraefik ? ', Traefik' : ''} } from 'brownfield';`,
    '',
    ...notes.map((note) => `// ${note}`),
    '',
    '// The name is permanent: it marks what this platform manages.',
    `const platform = new Platform('${name}');`,
    '',
    "new Namespaces(platform, 'namespaces', { names: ['apps'] });",
    ...(withTraefik ? ["new Traefik(platform, 'traefik'); // reused if one runs, and installed if not"] : []),
    '',
    'export default platform;',
  ];
  const app = 'npx jiti main.ts';
  const own: Record<string, string> =
    template === 'cdk8s'
      ? { 'main.ts': CDK8S_MAIN, 'cdk8s.yaml': toYaml({ language: 'typescript', app }) }
      : {
          'main.ts': CDKTF_MAIN,
          'cdktf.json': json({ language: 'typescript', app, projectId: name, sendCrashReports: 'false' }),
        };
  return {
    files: {
      'platform.ts': `${platform.join('\n')}\n`,
      ...own,
      'package.json': json({
        name,
        private: true,
        dependencies: Object.fromEntries(packages.map((one) => [one, ranges[one]])),
      }),
      '.gitignore': 'node_modules/\ndist/\ncdktf.out/\n*.tfstate*\n',
    },
    next: (hasOwnPackage) => [
      hasOwnPackage ? `npm install ${packages.slice(1).join(' ')}` : 'npm install',
      'npx brownfield plan -f platform.ts',
      template === 'cdk8s' ? 'npx cdk8s synth' : "npx --package cdktf-cli cdktf deploy '*'",
    ],
  };
}
