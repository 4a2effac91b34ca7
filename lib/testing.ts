// For testing addons and platforms without a cluster, as "brownfield/testing".

export { managedByHelm, TestCluster, type TestClusterOptions } from './constructs/test-cluster';
export { testPlan, type TestPlan, type TestPlanOptions } from './constructs/test-plan';
