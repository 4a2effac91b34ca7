import { cpus, totalmem } from 'node:os';
import { cleanUp, scratch } from '../test/support/scratch';
import { applyGrowth, distantApply, firstApply, noChangeApply, planGrowth } from './apply';
import { chartsPlan } from './charts';
import { chartUpgradeHistory, firstApplyHistory, upgradeHistory } from './history';
import { distantPlan, fleet, inspect, livePlan, requestCounts, terraformPlan } from './live';
import { compare, type Comparison } from './measure';
import { configMapMemory } from './memory';
import { cdk8sApp, cdktfApp, growth, helmTemplate, help, synthTerraform, synthYaml } from './offline';
import { chartInstall, chartPlan, chartRollback, chartUpgrade, LARGEST, SMALL } from './one-chart';
import { scale } from './scale';
import { status } from './status';

const ROWS: Readonly<Record<string, () => Comparison | string | Promise<Comparison | string>>> = {
  livePlan,
  distantPlan,
  smallChartPlan: () => chartPlan(SMALL),
  largestChartPlan: () => chartPlan(LARGEST),
  chartsPlan,
  smallChartInstall: () => chartInstall(SMALL),
  largestChartInstall: () => chartInstall(LARGEST),
  smallChartUpgrade: () => chartUpgrade(SMALL),
  largestChartUpgrade: () => chartUpgrade(LARGEST),
  rollback: () => chartRollback(SMALL),
  firstApply,
  distantApply,
  noChangeApply,
  planGrowth,
  applyGrowth,
  firstApplyHistory,
  upgradeHistory,
  chartUpgradeHistory,
  inspect,
  status,
  synthYaml,
  synthTerraform,
  cdk8sApp,
  cdktfApp,
  growth,
  fleet,
  help,
  helmTemplate,
  terraformPlan,
  scale,
  requestCounts,
  configMapMemory,
};

async function main(chosen: readonly string[]): Promise<void> {
  const printRow = (cells: readonly string[]): void => console.log(`| ${cells.join(' | ')} |`);
  console.log(
    `Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model ?? '?'}, ${Math.round(totalmem() / 1024 ** 3)} GiB\n`,
  );
  printRow(['Work', 'Peer', 'Ours', 'Theirs', 'Ratio', 'Floor', 'Target']);
  printRow(Array<string>(7).fill('---'));
  for (const [name, setUp] of Object.entries(ROWS)) {
    if (chosen.length > 0 && !chosen.includes(name)) continue;
    process.env.BROWNFIELD_CACHE = scratch();
    try {
      const row = await setUp();
      if (typeof row === 'string') console.log(`\n${row}`);
      else printRow(await compare(row));
    } finally {
      await cleanUp();
    }
  }
}

void main(process.argv.slice(2));
