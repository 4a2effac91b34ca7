import { loadBuiltIn } from '../../addons/catalogue';
import { Addon } from '../../constructs/addon';
import type { AddonDefinition } from '../../constructs/contract';
import { AddonPlatform } from '../../constructs/platform-root';
import { mapValues } from '../../kubernetes/objects/object';
import { toYaml } from '../../kubernetes/yaml/write';
import { emittedAs } from '../../model/plan';
import { emptyCluster } from '../../model/snapshot';
import { summaryOf } from '../../outputs/summary';
import { planOnCluster } from '../../render/on-cluster';
import { ownOrigin, ownPackage } from '../../support/own-package';
import type { NewPlatform } from '../new-platform';
import { snapshotFile } from './jest-snapshot';
import type { NodeProject } from './node-project';
import type { Starter } from './starter';

type AppTemplate = 'cdk8s' | 'cdktf';

const TEST_TITLE = 'what an empty cluster gets';

const RUN_MAIN = `main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
`;

const CDK8S_MAIN = `import { formatPlan } from 'brownfield';
import platform, { app } from './platform';

async function main(): Promise<void> {
  // Reads the cluster of your kubeconfig.
  const plan = await platform.resolve({ onProgress: console.error });
  console.error(formatPlan(plan));
  app.synth();
}

${RUN_MAIN}`;

const CDKTF_MAIN = `import { delimiter } from 'node:path';
import { KubernetesProvider } from '@cdktf/provider-kubernetes/lib/provider/index.js';
import { formatPlan } from 'brownfield';
import { mount } from 'brownfield/cdktf';
import platform, { app } from './platform';

// The provider reads KUBE_CONFIG_PATH by itself, but not KUBECONFIG.
const configPaths = process.env.KUBE_CONFIG_PATH ? undefined : (process.env.KUBECONFIG ?? '~/.kube/config').split(delimiter);

async function main(): Promise<void> {
  // Reads the cluster of your kubeconfig, and adds three stacks to the app.
  const { plan } = await mount(app, platform, {
    configure: (stack) => new KubernetesProvider(stack, 'kubernetes', { configPaths }),
  });
  console.log(formatPlan(plan));
  app.synth();
}

${RUN_MAIN}`;

const ABOUT_TEST = '// It needs no cluster. After a change that you meant, run: npm test -- -u';

const CDK8S_TEST = `import { emptyCluster } from 'brownfield';
import { summarize } from 'brownfield/testing';
import platform from './platform';

${ABOUT_TEST}
test('${TEST_TITLE}', async () => {
  await platform.resolve({ cluster: emptyCluster() });
  expect(summarize(platform)).toMatchSnapshot();
}, 60_000);
`;

const CDKTF_TEST = `import { emptyCluster } from 'brownfield';
import { mount } from 'brownfield/cdktf';
import { summarize } from 'brownfield/testing';
import platform, { app } from './platform';

${ABOUT_TEST}
test('${TEST_TITLE}', async () => {
  await mount(app, platform, { cluster: emptyCluster() });
  expect(summarize(platform)).toMatchSnapshot();
}, 60_000);
`;

const TSCONFIG = {
  compilerOptions: { target: 'es2022', module: 'preserve', strict: true, noEmit: true, types: ['node', 'jest'] },
  exclude: ['node_modules', 'dist', 'cdktf.out'],
};

const JEST_CONFIG = `module.exports = {
  transform: { '\\\\.ts$': '@swc/jest' },
  moduleNameMapper: { '^(\\\\.{1,2}/.*)\\\\.js$': '$1' },
  modulePathIgnorePatterns: ['<rootDir>/cdktf.out/'],
};
`;

const TOOLS = ['@swc/core', '@swc/jest', '@types/jest', '@types/node', 'jest', 'typescript'];

/** A cdk8s or cdktf project, with a snapshot test. */
export async function appStarter(
  template: AppTemplate,
  { name, id }: NewPlatform,
  notes: readonly string[],
  withTraefik: boolean,
  { isModule, hasJestConfig }: NodeProject,
): Promise<Starter> {
  const { dependencies, devDependencies } = ownPackage();
  const ranges: Record<string, string> = { ...dependencies, ...devDependencies, brownfield: ownOrigin() };
  const withRanges = (names: readonly string[]): object => Object.fromEntries(names.map((one) => [one, ranges[one]]));
  const packages = [
    'constructs',
    'jiti',
    ...(template === 'cdk8s' ? ['cdk8s', 'cdk8s-cli'] : ['cdktf', '@cdktf/provider-kubernetes']),
  ];
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
  const platform = [
    `import { Namespaces, Platform${withTraefik ? ', Traefik' : ''} } from 'brownfield';`,
    `import { App } from '${template}';`,
    '',
    ...notes.map((note) => `// ${note}`),
    '',
    'export const app = new App();',
    '',
    '// Both are permanent. The name marks what this platform manages, and the id tells it from another of that name.',
    `const platform = new Platform(app, '${name}', { id: '${id}' });`,
    '',
    "new Namespaces(platform, 'namespaces', { names: ['apps'] });",
    ...(withTraefik ? ["new Traefik(platform, 'traefik'); // reused if one runs, and installed if not"] : []),
    '',
    'export default platform;',
  ];
  const app = 'npx jiti main.ts';
  const own: Record<string, string> =
    template === 'cdk8s'
      ? { 'main.ts': CDK8S_MAIN, 'platform.test.ts': CDK8S_TEST, 'cdk8s.yaml': toYaml({ language: 'typescript', app }) }
      : {
          'main.ts': CDKTF_MAIN,
          'platform.test.ts': CDKTF_TEST,
          'cdktf.json': json({ language: 'typescript', app, projectId: name, sendCrashReports: 'false' }),
        };
  return {
    files: {
      'platform.ts': `${platform.join('\n')}\n`,
      // An ES module names a file with its extension, which the jest config of a CommonJS project may not map.
      ...mapValues(own, (text) => (isModule ? text.replace("'./platform'", "'./platform.js'") : text)),
      '__snapshots__/platform.test.ts.snap': snapshotFile(
        TEST_TITLE,
        await expectedBy(template, { name, id }, withTraefik),
      ),
      'package.json': json({
        name,
        private: true,
        scripts: { build: 'tsc', test: 'jest' },
        dependencies: withRanges(['brownfield', ...packages]),
        devDependencies: withRanges(TOOLS),
      }),
      'tsconfig.json': json(TSCONFIG),
      ...(hasJestConfig ? {} : { 'jest.config.cjs': JEST_CONFIG }),
      '.gitignore': 'node_modules/\ndist/\ncdktf.out/\n*.tfstate*\n',
    },
    next: (hasOwnPackage) => [
      ...(hasOwnPackage
        ? [`npm install ${packages.join(' ')}`, `npm install --save-dev ${TOOLS.join(' ')}`, 'npx jest']
        : ['npm install', 'npm test']),
      'npx brownfield plan -f platform.ts',
      template === 'cdk8s' ? 'npx cdk8s synth' : "npx --package cdktf-cli cdktf deploy '*'",
    ],
  };
}

/** What the project's test will see. Under CI jest writes no snapshot, so the project has to come with one. */
async function expectedBy(template: AppTemplate, { name, id }: NewPlatform, withTraefik: boolean): Promise<string> {
  const platform = new AddonPlatform(name, { id });
  const addons = { namespaces: { names: ['apps'] }, ...(withTraefik ? { traefik: {} } : {}) };
  for (const [use, props] of Object.entries(addons))
    new Addon(platform, use, (await loadBuiltIn(use)) as AddonDefinition, props);
  const target = template === 'cdk8s' ? 'yaml' : 'terraform';
  const { plan } = await planOnCluster(platform, { cluster: emptyCluster() }, emittedAs(target));
  return summaryOf(plan);
}
