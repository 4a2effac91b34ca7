import { formatPath } from '../../kubernetes/objects/field-path';
import { NAMESPACE } from '../../kubernetes/objects/identity';
import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  isFields,
  isList,
  isZero,
  omit,
} from '../../kubernetes/objects/object';
import { holds } from '../../kubernetes/schemas/field-set';
import type { Schema } from '../../kubernetes/schemas/schema';
import { childSchema, isAtomic, itemId, schemaFor } from '../../kubernetes/schemas/structure';
import { literal } from '../emit/expression';
import type { Taken } from './decided';
import type { Instance } from './model';
import { canStay, differsAt, displacedBy, isWrittenWhole } from './whole-lists';
import { firstBlock } from './writers';

// A typed resource removes whatever it does not declare, so Terraform must be told to overlook what others have set.

export interface OthersArguments {
  /** Entries for `ignore_changes`. */
  readonly ignored: string[];
  /** Those among them that hold declared entries too, which then stay as they are. */
  readonly sharedLists: string[];
  /** Others' fields that no entry can keep. */
  readonly lost: string[];
  /** Live entries that declared ones take the place of. */
  readonly replaced: string[];
}

/** One value, as the API and the provider each have it. */
interface Place {
  readonly live: unknown;
  readonly declared: unknown;
  readonly schema: Schema;
  readonly path: FieldPath;
  /** Its name in managedFields. */
  readonly id: readonly string[];
  readonly argument: string;
  readonly value: unknown;
  readonly unknown: unknown;
}

const MAPS = ['labels', 'annotations', 'data', 'binaryData', 'nodeSelector'];
/** The provider keeps these where they are not declared. */
const COMPUTED =
  /^(clusterIPs?|ipFamil(ies|yPolicy)|(healthCheckN|n)odePort|(in|ex)ternalTrafficPolicy|targetPort|sessionAffinityConfig|imagePullPolicy|terminationMessagePolicy|resources|(updateS|s)trategy|schedulerName|serviceAccount|replicas|volume(Name|Mode)|storageClassName|persistentVolumeClaimRetentionPolicy|apiGroup|status|finalizers)$/;
/** What the server fills in. Its managedFields give these to whoever created the object. */
const DEFAULTS: Readonly<Record<string, readonly unknown[]>> = {
  allocateLoadBalancerNodePorts: [true],
  allowPrivilegeEscalation: [true],
  apiVersion: ['v1'],
  automountServiceAccountToken: [true],
  backoffLimit: [6],
  completionMode: ['NonIndexed'],
  completions: [1],
  concurrencyPolicy: ['Allow'],
  defaultMode: [0o644],
  dnsPolicy: ['ClusterFirst'],
  enableServiceLinks: [true],
  failedJobsHistoryLimit: [1],
  failureThreshold: [3],
  fsGroupPolicy: ['ReadWriteOnceWithFSType'],
  kind: ['PersistentVolumeClaim'],
  parallelism: [1],
  periodSeconds: [10],
  podManagementPolicy: ['OrderedReady'],
  podReplacementPolicy: ['TerminatingOrFailed'],
  priority: [0],
  progressDeadlineSeconds: [600],
  protocol: ['TCP'],
  restartPolicy: ['Always'],
  revisionHistoryLimit: [10],
  scheme: ['HTTP'],
  sessionAffinity: ['None'],
  successThreshold: [1],
  successfulJobsHistoryLimit: [3],
  terminationGracePeriodSeconds: [30],
  terminationMessagePath: ['/dev/termination-log'],
  timeoutSeconds: [1],
  type: ['ClusterIP', 'Opaque'],
};
const PLURAL_BLOCKS = ['image_pull_secrets', 'host_aliases', 'match_expressions', 'items', 'sources'];
const PROVIDERS_MANAGER = /^(HashiCorp$|Terraform$|terraform-provider-)/;

/** @param ignoredEarlier What the last run ignored stays others', even if another Terraform state wrote it. */
export function othersArguments(
  { values, unknown, hasEveryArgument }: Instance,
  taken: Taken,
  ignoredEarlier: readonly string[],
): OthersArguments {
  const { declared, live, isImported, isAutoscaled } = taken;
  const ignored = isAutoscaled ? ['spec[0].replicas'] : [];
  const found: OthersArguments = { ignored, sharedLists: [], lost: [], replaced: [] };
  /** The resource wrote it, so the user has since taken it out. */
  const isDropped = (id: readonly string[], argument: string): boolean => {
    const holders = (live.metadata.fieldSets ?? []).filter(({ fields }) => holds(fields, id));
    const isOurs = holders.length > 0 && holders.every(({ manager }) => PROVIDERS_MANAGER.test(manager));
    return isImported && isOurs && !ignoredEarlier.includes(argument);
  };

  const visitMap = ({ live: map, declared: own, path, id, argument }: Place): void => {
    for (const key of Object.keys(fieldsAt(map))) {
      const entry = `${argument}[${literal(key)}]`;
      if (at(own, key) === undefined && !isHidden(path, key) && !isDropped([...id, `f:${key}`], entry))
        found.ignored.push(entry);
    }
  };

  const visitBlock = (block: Place): void => {
    for (const [field, value] of Object.entries(fieldsAt(block.live))) {
      const name = argumentFor(field, value, fieldsAt(block.value));
      const place: Place = {
        live: value,
        declared: at(block.declared, field),
        schema: childSchema(block.schema, field),
        path: [...block.path, field],
        id: [...block.id, `f:${field}`],
        argument: block.argument ? `${block.argument}.${name}` : name,
        value: at(block.value, name),
        unknown: at(block.unknown, name),
      };
      // Declared, with a value that is not known yet, or left for the provider to keep.
      if (place.unknown === true) continue;
      if (MAPS.includes(field)) visitMap(place);
      else if (place.declared !== undefined) visitDeclared(place);
      else if (isOthers(field, value) && !isDropped(place.id, place.argument)) {
        const isArgument = !hasEveryArgument || name in fieldsAt(block.value);
        if (isArgument) found.ignored.push(place.argument);
        else found.lost.push(formatPath(place.path));
      }
    }
  };

  const visitDeclared = (place: Place): void => {
    if (isList(place.live) && isList(place.declared))
      (isWrittenWhole(place.live, place.schema) ? visitWholeList : visitList)(place, place.live, place.declared);
    else if (isFields(place.live) && place.schema.properties && !isAtomic(place.live, place.schema))
      visitBlock({
        ...place,
        argument: `${place.argument}[0]`,
        value: firstBlock(place.value),
        unknown: firstBlock(place.unknown),
      });
    else if (isFields(place.live) && place.schema.properties && differsAt(taken, place.path))
      found.replaced.push(formatPath(place.path));
  };

  const visitWholeList = ({ path, id, argument }: Place, items: readonly unknown[], own: readonly unknown[]): void => {
    if (isDropped(id, argument)) return;
    const { replaced, lost } = displacedBy(own, items, path);
    if (replaced.length + lost.length > 0 && canStay(own, items, path)) {
      for (const to of [found.ignored, found.sharedLists]) to.push(argument);
    } else {
      found.replaced.push(...replaced);
      found.lost.push(...lost);
    }
  };

  const visitList = (list: Place, items: readonly unknown[], own: readonly unknown[]): void => {
    const idOf = (item: unknown): string => itemId(item, list.schema);
    // A port is known by its number, and one whose number changes by its name.
    const indexOf = (item: unknown): number => {
      const same = own.findIndex((one) => idOf(one) === idOf(item));
      const isNew = (one: unknown): boolean => !items.some((other) => idOf(other) === idOf(one));
      return same >= 0 ? same : own.findIndex((one) => isNew(one) && at(one, 'name') === at(item, 'name'));
    };
    const others = items.filter((item) => indexOf(item) < 0 && !isDropped([...list.id, idOf(item)], list.argument));
    if (others.length > 0) {
      // Terraform can ignore only the whole list, which for containers would be nearly the whole object.
      if (differsAt(taken, list.path) || list.path.at(-1) === 'containers')
        found.lost.push(...others.map((item) => formatPath([...list.path, items.indexOf(item)])));
      else for (const to of [found.ignored, found.sharedLists]) to.push(list.argument);
      return;
    }
    items.forEach((item, position) => {
      const index = indexOf(item);
      if (index < 0) return;
      const count = found.ignored.length;
      const path = [...list.path, index];
      visitBlock({
        live: item,
        declared: own[index],
        schema: childSchema(list.schema, index),
        path,
        id: [...list.id, idOf(item)],
        argument: `${list.argument}[${index}]`,
        value: at(list.value, index),
        unknown: at(list.unknown, index),
      });
      // Terraform would keep the values of whichever item has that place now.
      if (position !== index && found.ignored.length > count) found.lost.push(formatPath(path));
    });
  };

  const { labels, annotations } = live.metadata;
  visitBlock({
    live: {
      ...omit(live, ['apiVersion', 'kind', ...(live.kind === NAMESPACE ? ['spec'] : [])]),
      metadata: { labels, annotations },
    },
    declared,
    schema: schemaFor(live),
    path: [],
    id: [],
    argument: '',
    value: values,
    unknown,
  });
  return found;
}

function isOthers(field: string, value: unknown): boolean {
  if (COMPUTED.test(field) || DEFAULTS[field]?.includes(value)) return false;
  // The server keeps a 0 only where it is a choice, and false is one where the default is true.
  return (
    value === 0 || DEFAULTS[field]?.includes(true) === true || (value !== null && value !== undefined && !isZero(value))
  );
}

/** The provider spells fields in snake case, and names most lists of blocks in the singular. */
function argumentFor(field: string, value: unknown, block: Fields): string {
  const plural = field.replace(/([a-z\d])([A-Z])/g, '$1_$2').toLowerCase();
  const singular = plural.replace(/ies$/, 'y').replace(/s$/, '');
  const isBlocks = isList(value) && isFields(value[0]) && !PLURAL_BLOCKS.includes(plural);
  return [plural, singular].find((name) => name in block) ?? (isBlocks ? singular : plural);
}

/** The provider leaves such keys out of the state. */
export function isHidden([first]: FieldPath, key: string): boolean {
  if (first !== 'metadata') return false;
  if (key === 'deprecated.daemonset.template.generation') return true;
  return /^(?!(app|service\.beta)\.kubernetes\.io\/)([^/]+\.)?kubernetes\.io\//.test(key);
}
