import { INTENDED } from '../test/e2e/oracle/intended';

const INTRODUCTION = `# Differences from Helm

<!-- Generated from test/e2e/oracle/intended.ts by "npm run schema". -->

These are the ways in which \`apply\` deliberately treats [a chart](../helm.md) differently from \`helm install\` and
\`helm upgrade\`. [A test](../contributing.md#helm-as-the-oracle) runs generated charts under both, with Helm 3 and Helm 4, and
fails at any other difference in their objects, hook runs or restarts. It does not cover rollback, removal or the other outputs.`;

/** The text of docs/reference/helm-differences.md, before it is formatted. */
export function helmDifferencesPage(): string {
  const rows = INTENDED.map(({ helm, brownfield, reason }) => `| ${helm} | ${brownfield} | ${reason} |`);
  return [`${INTRODUCTION}\n`, '| Helm | brownfield | Why |', '| - | - | - |', ...rows].join('\n');
}
