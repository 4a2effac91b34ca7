// For testing addons and platforms without a cluster, as "brownfield/testing".

export { TestCluster } from './test-cluster';
export { testPlan, type TestPlan } from './test-plan';
