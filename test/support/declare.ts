import { Platform, type PlatformProps } from 'brownfield';
import { type AddOptions, defineAddon, z } from 'brownfield/addon';
import { TestCluster, testPlan, type TestPlanOptions } from 'brownfield/testing';

/** An addon that declares the objects it is given. */
export const Objects = defineAddon({
  contract: 1,
  name: 'objects',
  description: 'For tests.',
  options: z.object({ objects: z.array(z.any()), handling: z.custom<AddOptions>().optional() }),
  render: (context) => context.add(context.options.objects, context.options.handling),
});

export function planObjects(
  objects: object[],
  live: TestCluster | any[] = [],
  { target, name = 'test', ...props }: PlatformProps & TestPlanOptions & { name?: string } = {},
) {
  const platform = new Platform(name, props);
  new Objects(platform, 'objects', { objects });
  return testPlan(platform, Array.isArray(live) ? new TestCluster(live) : live, { target });
}

/** A cluster in which these objects are ours. */
export async function clusterWithOurs(objects: object[], live: any[] = [], props = {}) {
  const cluster = new TestCluster(live);
  (await planObjects(objects, cluster, props)).apply();
  return cluster;
}

/** managedFields, as if these managers had written the object's spec. */
export function writtenBy(...managers: string[]) {
  return { managedFields: managers.map((manager) => ({ manager, fieldsV1: { 'f:spec': {} } })) };
}
