// For testing addons and platforms without a cluster, as "brownfield/testing".

export { summarize } from './summarize';
export { TestCluster } from './test-cluster';
export { testPlan, type TestPlan } from './test-plan';
