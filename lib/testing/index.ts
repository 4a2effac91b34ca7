// For testing addons and platforms without a cluster, as "brownfield/testing".

export { managedByHelm, TestCluster, type TestClusterOptions } from './test-cluster';
export { testPlan, type TestPlan, type TestPlanOptions } from './test-plan';
