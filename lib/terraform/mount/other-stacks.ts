import type { TerraformResource, TerraformStack } from 'cdktf';
import type { Construct } from 'constructs';
import { kindDefinedBy } from '../../cluster/snapshot/cluster';
import { withTokensAsReferences } from '../../constructs/tokens';
import {
  CRD,
  describeKey,
  formatKey,
  keyOf,
  type KindId,
  kindOf,
  NAMESPACE,
  type ObjectKey,
  parseKey,
} from '../../kubernetes/objects/identity';
import { isBuiltInNamespaced, type Stage } from '../../kubernetes/objects/kinds';
import {
  at,
  type Fields,
  fieldsAt,
  filterEntries,
  isList,
  type KubeObject,
  type StringMap,
  textAt,
} from '../../kubernetes/objects/object';
import { hasReference } from '../../kubernetes/objects/reference';
import { parseYaml } from '../../kubernetes/yaml/read';
import { PLATFORM_LABEL } from '../../model/marks';
import type { Plan } from '../../model/plan';
import { warning } from '../../model/problem';
import { isManagedStep, stageOfStep, type Step } from '../../model/step';
import { whyPatched } from '../../plan/decide/namespace';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';
import { MANIFEST } from '../emit/address';
import type { Host } from '../emit/elements';
import type { MountedStack } from '../emit/host';
import { objectCreatedBy } from '../emit/resource-kinds';

/** A resource that creates a Kubernetes object. */
interface Creator {
  readonly resource: TerraformResource;
  /** Undefined if only Terraform knows it. */
  readonly kind?: KindId;
  /** As far as it is known. Undefined if only Terraform knows its name. */
  readonly object?: KubeObject;
}

/** What the app's own resources, and the other platforms mounted in it, create in the cluster. */
export class OtherStacks {
  private readonly portable: boolean;
  private readonly known = new Map<ObjectKey, Creator & { readonly object: KubeObject }>();
  private readonly unknown: Creator[] = [];

  constructor(host: Host, app: Construct, platform: string, portable: boolean) {
    this.portable = portable;
    const visit = (construct: Construct): void => {
      if (host.TerraformResource.isTerraformResource(construct)) this.add(creatorOf(construct));
      else if (Reflect.get(construct, PLATFORM_OF_STACK) !== platform) construct.node.children.forEach(visit);
    };
    visit(app);
  }

  /** What the plan is to count on. */
  objects(): Map<ObjectKey, KubeObject> {
    return new Map([...this.known].flatMap(([key, { object }]) => (this.isLookedUp(key) ? [] : [[key, object]])));
  }

  /** The plan, saying which stack creates what it reuses, and what could not be told. */
  explain(plan: Plan): Plan {
    const steps = plan.steps.map((step): Step => {
      const stack = this.known.get(step.key)?.resource.cdktfStack.node.id;
      if (stack === undefined || (step.action !== 'reuse' && step.action !== 'patch')) return step;
      const why = `the stack ${stack} creates it`;
      return { ...step, reason: step.action === 'patch' && step.declaration ? whyPatched(why, step.labels) : why };
    });
    const created = new Set(steps.filter(({ action }) => action === 'create').map(({ key }) => parseKey(key).kind));
    const unsure = this.unknown.filter(({ kind }) => kind === undefined || created.has(kind));
    if (unsure.length === 0 || created.size === 0) return { ...plan, steps };
    const paths = unsure.map(({ resource }) => resource.node.path);
    const problem = warning(
      'unknown-object-in-stack',
      `Only Terraform knows which objects are created by ${listOf(paths, 3)}, so the platform cannot reuse them.`,
      'If the platform declares one of them too, give that resource a plain name, or drop one of the two.',
    );
    return { ...plan, steps, problems: [...plan.problems, problem] };
  }

  /** Refuses a plan that would create or take what another stack creates. */
  checkForClashes({ platform, steps }: Plan): void {
    for (const step of this.known.size > 0 ? steps.filter(isManagedStep) : []) {
      const resource = this.known.get(step.key)?.resource;
      if (!resource || this.isLookedUp(step.key)) continue;
      const isNew = step.action === 'create' || step.action === 'adopt';
      if (!isNew && step.entry.origin !== 'created') continue;
      throw new BrownfieldError(
        `${describeKey(step.key)} is created both by platform ${platform.name} and by ${resource.node.path}.`,
        isNew
          ? 'Declare that resource before "await mount(app, platform)", and the platform will reuse its object.'
          : 'The platform made it first. Take that resource out of your code with a "removed" block that has destroy = false, or hand the object over with "brownfield forget" and import it there.',
      );
    }
  }

  /** A stage waits for the stack that creates one of its objects, or the namespace or the CRD of one. */
  addDependencies({ steps }: Plan, stacks: Readonly<Record<Stage, MountedStack>>): void {
    if (this.known.size === 0) return;
    const crds = [...this.known.values()].filter(({ kind }) => kind === CRD);
    const definers = new Map(crds.map((creator) => [kindDefinedBy(creator.object), creator]));
    for (const step of steps) {
      const { kind, namespace = '' } = parseKey(step.key);
      const needed = [
        this.known.get(step.key),
        ...(isManagedStep(step)
          ? [this.known.get(formatKey({ kind: NAMESPACE, name: namespace })), definers.get(kind)]
          : []),
      ];
      const stack = stacks[stageOfStep(step)];
      for (const creator of needed) {
        const other = creator?.resource.cdktfStack;
        // Two platforms that each hold an object of the other's cannot both wait, and both objects exist by then.
        if (other && !(PLATFORM_OF_STACK in other && other.dependsOn(stack))) stack.addDependency(other);
      }
    }
  }

  private add(creator: Creator | undefined): void {
    if (creator?.object) this.known.set(keyOf(creator.object), { ...creator, object: creator.object });
    else if (creator) this.unknown.push(creator);
  }

  /** Portable Terraform looks for these itself, once the other stack is deployed. */
  private isLookedUp(key: ObjectKey): boolean {
    return this.portable && [NAMESPACE, CRD].includes(parseKey(key).kind);
  }
}

const PLATFORM_OF_STACK: unique symbol = Symbol.for('brownfield.PlatformOfStack');
const SWITCHED_OFF: unique symbol = Symbol.for('brownfield.SwitchedOff');

/** Lets the scan of a later platform tell these stacks from the user's, and what they create from what they reuse. */
export function markStacks(
  platform: string,
  stacks: readonly TerraformStack[],
  switchedOff: readonly TerraformResource[],
): void {
  for (const stack of stacks) Object.defineProperty(stack, PLATFORM_OF_STACK, { value: platform });
  for (const resource of switchedOff) Object.defineProperty(resource, SWITCHED_OFF, { value: true });
}

function creatorOf(resource: TerraformResource): Creator | undefined {
  const { terraformResourceType } = resource;
  if (!/^(kubernetes|kubectl)_/.test(terraformResourceType) || SWITCHED_OFF in resource) return undefined;
  // This has the overrides too.
  const given = at(resource.toTerraform(), 'resource', terraformResourceType, resource.friendlyUniqueId);
  if (given === undefined || at(given, 'count') === 0) return undefined;
  const isYaml = terraformResourceType === 'kubectl_manifest';
  const type = isYaml ? MANIFEST : terraformResourceType;
  const body = isYaml ? { manifest: parsed(textAt(given, 'yaml_body')) } : given;
  const created = objectCreatedBy(type, body);
  if (!created || (type !== MANIFEST && textAt(metadataIn(body), 'generate_name'))) return undefined;

  const { apiVersion, kind, name, namespace } = created;
  if (!isPlain(apiVersion) || !isPlain(kind)) return { resource };
  const kindId = kindOf({ apiVersion, kind });
  if (!isPlain(name) || !isPlain(namespace ?? '')) return { resource, kind: kindId };
  const source = type === MANIFEST ? fieldsAt(body, 'manifest') : body;
  const plainIn = (map: string): StringMap =>
    filterEntries(fieldsAt(metadataIn(source), map), (key, value) => isPlain(key) && isPlain(value)) as StringMap;
  const isNamespaced = isBuiltInNamespaced(kindId) ?? Boolean(namespace);
  const namespaceOrDefault = namespace === undefined || namespace === '' ? 'default' : namespace;
  const metadata = {
    name,
    ...(isNamespaced ? { namespace: namespaceOrDefault } : {}),
    labels: filterEntries(plainIn('labels'), (key) => key !== PLATFORM_LABEL),
    annotations: plainIn('annotations'),
  };
  // A typed resource spells its content in the provider's way, and no Secret's values belong in a plan.
  const content = type === MANIFEST && kindId !== 'Secret' ? contentOf(source, resource) : {};
  return { resource, kind: kindId, object: { ...content, apiVersion, kind, metadata } };
}

function metadataIn(source: unknown): unknown {
  const block = at(source, 'metadata');
  return isList(block) ? block[0] : block;
}

function contentOf(manifest: unknown, resource: TerraformResource): Fields {
  try {
    return fieldsAt(withTokensAsReferences(manifest, resource.node.path));
  } catch {
    // What is wrong with the user's own resource is for cdktf to say.
    return {};
  }
}

function parsed(yaml: string = ''): unknown {
  try {
    return parseYaml(yaml, 'yaml_body')[0]?.value;
  } catch {
    // A template, most likely: its object is unknown.
    return undefined;
  }
}

function isPlain(value: unknown): value is string {
  return typeof value === 'string' && !/[$%#&]\{|\de\+2\d\d/.test(value) && !hasReference(value);
}
