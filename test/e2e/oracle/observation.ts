import { isDeepStrictEqual } from 'node:util';
import { GENERATED, VERSION_LABEL } from './draft';
import { HOOK_NAMES } from './hooks';
import type { Change } from './stage';

/** By subject, such as `Secret/login`, and then by field. */
export type Facts = Record<string, Record<string, unknown>>;

const HOOK_RUNS = 'hook runs';
const RESTARTS = 'restarts';

const SUFFIX = /-[\da-f]{8}$/;
const USED_BY_PODS = ['ConfigMap/settings', 'Secret/login', 'Secret/tls'];

const keyOf = ({ kind, metadata }: any) => `${kind}/${metadata.name}`;
const isHook = ({ metadata }: any) => HOOK_NAMES.includes(metadata.name.split('-')[0]);
const hasEnded = ({ status }: any) => Boolean(status.succeeded || status.failed || status.phase === 'Succeeded');
const isRun = (object: any) => ['Job', 'Pod'].includes(object.kind) && isHook(object);
const isDrawn = (field: string) => new RegExp(`${GENERATED}|caBundle$|clusterIP|uid$`).test(field);
/** What the stand-in writes on a claim, in its own time. */
const BINDING = /volumeName$|pv\.kubernetes\.io|storage-provisioner/;

function flattened(value: any, path = ''): [string, unknown][] {
  if (typeof value !== 'object' || value === null) return value === undefined ? [] : [[path, value]];
  return Object.entries(value).flatMap(([key, inner]) => flattened(inner, path ? `${path}.${key}` : key));
}

function fieldsOf({ metadata: { uid, labels, annotations }, ...rest }: any) {
  const fields = flattened({
    ...rest,
    apiVersion: undefined,
    kind: undefined,
    status: undefined,
    uid,
    labels,
    annotations,
  });
  return fields.filter(([field]) => !BINDING.test(field));
}

/** Says what each step did to one release, in words that do not depend on what was drawn at random. */
export class Observer {
  private drawn = new Set<unknown>();
  private changesSeen = 0;

  /** @param isFailure The step's retry counts from where this attempt began, so together they amount to one success. */
  factsOf({ objects, changes }: { objects: any[]; changes: Change[] }, isFailure: boolean): Facts {
    const places = new Map<unknown, string>();
    const failed = changes.flatMap(({ object }) => (!isFailure && object.status?.failed ? object.metadata.uid : []));
    const facts = { ...this.objects(objects, places), ...eventsIn(changes, this.changesSeen, failed) };
    if (!isFailure) {
      this.drawn = new Set(places.keys());
      this.changesSeen = changes.length;
    }
    return facts;
  }

  /** A drawn value is `new` or `kept`, and is named after the first place that has it. */
  private objects(objects: any[], places: Map<unknown, string>) {
    const describe = (object: any, [field, value]: [string, unknown]) => {
      if (!isDrawn(field)) return [field, value];
      if (!places.has(value)) places.set(value, `${keyOf(object)} ${field}`);
      return [field, `${this.drawn.has(value) ? 'kept' : 'new'} ${places.get(value)}`];
    };
    const facts = objects.map((object) => [
      keyOf(object),
      Object.fromEntries(fieldsOf(object).map((field) => describe(object, field))),
    ]);
    return Object.fromEntries(facts);
  }
}

/** Each run of a hook with what existed when it began, and each change of the pods' template. */
function eventsIn(changes: Change[], from: number, ignoredRuns: string[]): Facts {
  const live = new Map<string, any>();
  const runs: string[] = [];
  const restarts = { count: 0, isInputChanged: false };
  const facts: Facts = { [RESTARTS]: restarts };
  for (const [index, { type, object }] of changes.entries()) {
    const key = keyOf(object);
    const before = live.get(key);
    if (type === 'DELETED') live.delete(key);
    else live.set(key, object);
    if (index < from) continue;

    if (object.kind === 'Deployment' && !isDeepStrictEqual(before?.spec.template, object.spec.template))
      restarts.count++;
    if (USED_BY_PODS.includes(key) && !isDeepStrictEqual(before?.data, object.data)) restarts.isInputChanged = true;
    if (type !== 'ADDED' || !isRun(object) || ignoredRuns.includes(object.metadata.uid)) continue;
    const hook = key.replace(SUFFIX, '');
    runs.push(hook);
    const others = [...live].filter(([other]) => other !== key);
    facts[`run ${runs.filter((one) => one === hook).length} of ${hook}`] = {
      hasSuffix: hook !== key,
      args: (object.spec.template?.spec ?? object.spec).containers[0].args.join(),
      beside: others.flatMap(([other, one]) => (isRun(one) && !hasEnded(one) ? other : [])).join(),
      ...Object.fromEntries(
        others.flatMap(([other, one]) => (isRun(one) ? [] : [[`sees ${other}`, one.metadata.labels?.[VERSION_LABEL]]])),
      ),
    };
  }
  return { ...facts, [HOOK_RUNS]: { order: runs.join(', ') } };
}
