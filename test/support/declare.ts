import { Platform, type PlatformProps } from 'brownfield';
import { type AddOptions, defineAddon, z } from 'brownfield/addon';
import { TestCluster, testPlan } from 'brownfield/testing';
import type { TestPlanOptions } from '../../lib/testing/test-plan';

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

/** Takes lists of objects, or `[order, ...objects]`. */
const Ordered = defineAddon({
  contract: 1,
  name: 'ordered',
  description: 'For tests.',
  options: z.object({ objects: z.array(z.any()) }),
  render(context) {
    for (const item of context.options.objects) {
      if (Array.isArray(item)) context.add(item.slice(1), { order: item[0] });
      else context.add([item]);
    }
  },
});

export interface TestAddon {
  /** An item `[order, ...objects]` gives those objects an order. */
  objects: any[];
  requires?: string[];
  provides?: string[];
}

/** A platform of these addons. Each provides its own name. */
export function platformOf(addons: Record<string, TestAddon>, props: PlatformProps = {}) {
  const platform = new Platform('test', props);
  for (const [name, { provides = [], ...addon }] of Object.entries(addons))
    new Ordered(platform, name, { ...addon, provides: [name, ...provides] });
  return platform;
}
