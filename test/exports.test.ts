import { join } from 'node:path';
import ts from 'typescript';
import { ROOT } from './support/scratch';

/** The names that a file exports, types included. */
function namesIn(path: string): string[] {
  const { statements } = ts.createSourceFile(path, ts.sys.readFile(join(ROOT, path))!, ts.ScriptTarget.Latest);
  return statements.flatMap((one) => {
    if (ts.isImportDeclaration(one)) return [];
    if (!ts.isExportDeclaration(one)) return (one as ts.ClassDeclaration).name!.text;
    if (one.exportClause) return (one.exportClause as ts.NamedExports).elements.map(({ name }) => name.text);
    return namesIn(join(path, '..', `${(one.moduleSpecifier as ts.StringLiteral).text}.ts`));
  });
}

const words = (text: string) => text.trim().split(/\s+/);
const CONSTRUCTS = words(`
  Platform HttpRoute TcpRoute Middleware
  CertManager EbsCsi Eck GatewayApi Helm Longhorn Manifests MetalLb MetricsServer Namespaces NodePackages Traefik`);

// Each name is a promise to users: document one that you add, and give an upgrade step for one that you remove.
test.each([
  [
    'lib/index.ts',
    `${CONSTRUCTS.map((name) => `${name} ${name}Props`).join(' ')}
    inspect readSnapshot emptyCluster plan synthYaml formatPlan loadConfig terraformRef BrownfieldError BlockedError
    Snapshot PlanReport Problem ProblemCode Action TerraformReference`,
  ],
  [
    'lib/addon.ts',
    `defineAddon defineChartAddon z schemas namespaceOutput provisionBy items readManifestSource emptyInChart
    BrownfieldError
    Addon AddonClass AddonContext AddonDefinition AddonKnowledge AddOptions ChartOptionsShape CheckContext ClusterFacts
    ClusterView Fields KubeObject Pin PlacedObject Provision Running TerraformExtras
    ApiService Container ContainerPort CustomResourceDefinition EndpointSlice IngressClass KubeNode NetworkPolicy
    ObjectView Service ServicePort Taint Workload
    adaptWhenPlanned allTogether at compareVersions CRD describeObject fieldsAt hasReference isDefaultClass listAt listOf
    parseVersion parseYaml requirePrivateFiles terraformRef textAt toYaml withValueAt`,
  ],
  ['lib/testing/index.ts', 'summarize TestCluster testPlan TestPlan'],
])('%s exports these names and no others', (path, names) => {
  expect(namesIn(path).sort()).toEqual(words(names).sort());
});
