import { CRD, type KindId, NAMESPACE } from '../../kubernetes/objects/identity';
import { HELM_CHART, isBuiltIn, STORAGE_CLASS } from '../../kubernetes/objects/kinds';
import type { FieldPath } from '../../kubernetes/objects/object';
import { DELIVERY_ANNOTATIONS } from '../../model/marks';
import { FREE_FORM } from '../../secrets/classifier';
import { isKeepMarkKey } from '../owners/keep-marks';
import { isOwnerAnnotation } from '../owners/owners';
import { WITHHELD } from './withheld';

// The text that planning reads from an object that nobody declares. Whoever teaches a check or an addon to read more adds it here.

const ANNOTATIONS =
  /^(?:(?:storageclass(?:\.beta)?|ingressclass)\.kubernetes\.io\/is-default-class|kubernetes\.io\/ingress\.class|deployment\.kubernetes\.io\/revision)$/;
/** They tell which release a CRD is of. */
const RELEASE_ANNOTATIONS = /(?:^|[/.-])(?:version|release|chart|channel)$/;
const RELEASE = /^(?:[a-z-]*v?\d+(?:\.[\w.+-]+)?|standard|experimental)$/;

/** Fields of Kubernetes' own kinds that hold a name, an address, a quantity or one of a few words. */
const FIELDS = new Set([
  ...[
    'name',
    'namespace',
    'kind',
    'apiVersion',
    'apiGroup',
    'uid',
    'group',
    'version',
    'type',
    'status',
    'reason',
    'phase',
  ],
  ...['image', 'serviceAccountName', 'secretName', 'claimName', 'serviceName', 'priorityClassName', 'restartPolicy'],
  ...[
    'protocol',
    'port',
    'targetPort',
    'clusterIP',
    'clusterIPs',
    'loadBalancerClass',
    'ip',
    'hostname',
    'cidr',
    'except',
  ],
  ...['addresses', 'addressType', 'policyTypes', 'controller', 'ingressClassName', 'providerID', 'key', 'effect'],
  ...['provisioner', 'driver', 'storageClassName', 'volumeName', 'volumeMode', 'accessModes', 'volumeBindingMode'],
  ...['reclaimPolicy', 'persistentVolumeReclaimPolicy', 'volumeLifecycleModes', 'fsGroupPolicy', 'preemptionPolicy'],
  ...['apiGroups', 'apiVersions', 'resources', 'resourceNames', 'nonResourceURLs', 'verbs', 'operations', 'scope'],
  ...['failurePolicy', 'matchPolicy', 'sideEffects', 'admissionReviewVersions', 'reinvocationPolicy', 'storedVersions'],
  ...['minAvailable', 'maxUnavailable', 'policyName', 'validationActions'],
]);
/** The same for all that is below these. */
const SECTIONS = new Set<unknown>([
  ...['labels', 'selector', 'matchLabels', 'matchExpressions', 'nodeSelector', 'nodeInfo'],
  ...['limits', 'requests', 'hard', 'capacity', 'persistentVolumeClaimRetentionPolicy'],
]);

/** The flags by which Traefik, MetalLB and the Elastic operator are understood. Names in them may well be "auth". */
const FLAGS =
  /^--(?:entrypoints\.[\w-]+\.address=[\w.:[\]-]*(?:\/(?:tcp|udp))?|entrypoints\.[\w-]+\.asdefault(?:=(?:true|false))?|providers\.\w+(?:=(?:true|false))?|(?:providers\.kubernetes\w+\.(?:ingressclass|namespaces)|namespaces|lb-class)=[\w.,/-]*)$/i;
/** Planning reads only whether these are set, and not their values. */
const FLAG_NAMES = /^--(?:providers\.[\w.]+|entrypoints\.[\w-]+\.address)(?==|$)/i;

export function isPlanningAnnotation(key: string): boolean {
  return isOwnerAnnotation(key) || isKeepMarkKey(key) || DELIVERY_ANNOTATIONS.includes(key) || ANNOTATIONS.test(key);
}

/** As much of a container's argument as planning reads; undefined if nothing. */
export function planningFlag(argument: string): string | undefined {
  if (FLAGS.test(argument)) return argument;
  const name = FLAG_NAMES.exec(argument)?.[0];
  return name === undefined || name === argument ? name : `${name}=${WITHHELD}`;
}

/** Of a text that is not allowed whole: a flag's name, or the host that a webhook calls. */
export function allowedPart(path: FieldPath, text: string): string | undefined {
  if (path.at(-2) === 'args') return planningFlag(text);
  const origin = path.at(-2) === 'clientConfig' ? /^https:\/\/[\w.:[\]-]+(?=[/?]|$)/.exec(text)?.[0] : undefined;
  return origin && `${origin}/${WITHHELD}`;
}

export function isFreeForm(path: FieldPath): boolean {
  return path.some((step) => typeof step === 'string' && FREE_FORM.test(step));
}

/** Whether planning reads this text, whoever owns the object. */
export function isAllowed(kind: KindId, path: FieldPath, text: string): boolean {
  const fields = path.filter((step) => typeof step === 'string');
  const [field = '', parent] = [fields.at(-1), fields.at(-2)];
  if (parent === 'annotations')
    return isPlanningAnnotation(field) || (kind === CRD && RELEASE_ANNOTATIONS.test(field) && RELEASE.test(text));
  if (kind === CRD) return field !== 'url';
  if (kind === HELM_CHART) return /^spec\.(?:chart|failurePolicy)$/.test(fields.join('.')) && /^[\w.+-]+$/.test(text);
  if (!isBuiltIn(kind)) return false;
  if (kind === STORAGE_CLASS && field === 'numberOfReplicas') return /^\d\d?$/.test(text);
  // A namespace's conditions say what holds up its deletion.
  if (kind === NAMESPACE) return true;
  if (field === 'args' || field === 'command') return planningFlag(text) === text;
  // The names of variables identify the items of their list.
  if (isFreeForm(path)) return field === 'name' && (parent === 'env' || parent === 'httpHeaders');
  return FIELDS.has(field) || fields.some((one) => SECTIONS.has(one));
}
