import type { ApiObject } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { isBuiltIn } from '../kubernetes/objects/kinds';
import { kindOf } from '../kubernetes/objects/identity';
import { type Fields, isFields, type KubeObject, textAt } from '../kubernetes/objects/object';
import { objectsIn as objectsInDocument, type PlacedObject } from '../kubernetes/yaml/manifest';
import { BrownfieldError, messageOf } from '../support/errors';
import { Addon } from './addon';
import { cdk8s } from './cdk8s';
import { steadyJson } from './steady-json';
import { mayHaveTokens, resolvableAsText, withTokensAsReferences } from './tokens';

const ADAPTER: unique symbol = Symbol.for('brownfield.Adapter');
const DECLARED: unique symbol = Symbol.for('brownfield.Declared');

/** Finishes an object once every addon has rendered, and so the facts of each capability are known. */
export type Adapter = (object: KubeObject, capability: (name: string) => Fields | undefined) => KubeObject;

/** For a construct whose content depends on the cluster, such as a route's API group. */
export function adaptWhenPlanned(construct: ApiObject, adapt: Adapter): void {
  Object.defineProperty(construct, ADAPTER, { value: adapt });
}

export interface TreeObject extends PlacedObject {
  readonly adapt?: Adapter;
  readonly construct?: IConstruct;
  /** For an item of a List: cdk8s gives its chart's namespace to the List alone. */
  readonly listNamespace?: string;
}

/** What stands under a construct, down to the next addons. cdk8s's own sort is avoided: its cost is exponential. */
export function objectsUnder(root: IConstruct): TreeObject[] {
  return objectsIn(root.node.children);
}

/** The same for these constructs, themselves included. */
export function objectsIn(constructs: readonly IConstruct[]): TreeObject[] {
  const objects: TreeObject[] = [];
  const visit = (construct: IConstruct): void => {
    if (Addon.isAddon(construct)) return;
    const place = construct.node.path;
    const [fault] = construct.node.validate();
    if (fault !== undefined) throw BrownfieldError.at(place, fault, 'Correct that construct.');
    if (cdk8s().ApiObject.isApiObject(construct)) {
      const adapt = Reflect.get(construct, ADAPTER) as Adapter | undefined;
      for (const one of objectsOf(construct)) objects.push({ ...one, adapt, construct });
    }
    construct.node.children.forEach(visit);
  };
  constructs.forEach(visit);
  return objects;
}

/** Every enabled addon under a construct, each followed by those nested in it. */
export function addonsUnder(root: IConstruct): Addon[] {
  return root.node.children.flatMap((child) => {
    if (!Addon.isAddon(child)) return addonsUnder(child);
    return child.common.enabled === false ? [] : [child, ...addonsUnder(child)];
  });
}

/** The disabled ones too. */
export function allAddonsUnder(root: IConstruct): Addon[] {
  return root.node.findAll().filter((one) => Addon.isAddon(one));
}

/** Has cdk8s write something else in an object's place. Planning goes on seeing what was declared. */
export function replaceOutput(object: ApiObject, output: () => unknown): void {
  Object.defineProperty(object, DECLARED, { value: object.toJson.bind(object) });
  object.toJson = output;
}

/** What a construct declares: one object, or the items of a List. */
export function objectsOf(construct: ApiObject): TreeObject[] {
  const json = withEmptyItems(steadyJson(() => jsonOf(construct)));
  return objectsInDocument(json, construct.node.path).map(({ object, place, verbatim }) => ({
    object,
    place,
    listNamespace: verbatim === json ? undefined : textAt(json, 'metadata', 'namespace'),
  }));
}

/** cdk8s drops the `items: null` of an empty List. */
function withEmptyItems(json: unknown): unknown {
  const [apiVersion = '', kind = ''] = [textAt(json, 'apiVersion'), textAt(json, 'kind')];
  if (!isFields(json) || !kind.endsWith('List') || !isBuiltIn(kindOf({ apiVersion, kind }))) return json;
  return { ...json, items: Array.isArray(json.items) ? json.items.map(withEmptyItems) : (json.items ?? []) };
}

/** With a reference in the place of each cdktf token. */
function jsonOf(construct: ApiObject): unknown {
  if (!mayHaveTokens()) return declaredBy(construct);
  const { resolvers } = cdk8s().App.of(construct);
  resolvers.unshift(resolvableAsText);
  try {
    return withTokensAsReferences(declaredBy(construct), construct.node.path);
  } finally {
    resolvers.shift();
  }
}

function declaredBy(object: ApiObject): unknown {
  const declared = Reflect.get(object, DECLARED) as (() => unknown) | undefined;
  try {
    return declared ? declared() : object.toJson();
  } catch (error) {
    if (BrownfieldError.is(error)) throw error;
    throw BrownfieldError.at(object.node.path, messageOf(error), 'Correct that construct.');
  }
}
