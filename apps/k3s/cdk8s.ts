// The app that "cdk8s synth" runs.
import { formatPlan, synthYaml } from 'brownfield';
import { runApp } from '../run-app';
import { clusterFor } from './cluster';
import { dataPlatform } from './platform';

runApp(async () => {
  const platform = dataPlatform();
  console.error(formatPlan(await synthYaml(platform, { cluster: await clusterFor(platform) })));
});
