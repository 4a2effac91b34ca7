import { anyField } from '../objects/field-path';
import { at, type FieldPath, type Fields, listAt } from '../objects/object';
import type { Schema } from './schema';

// Fields that the API server refuses side by side, which its published schemas do not say.
// Source: the validation.go files under pkg/apis of Kubernetes 1.34.

/** Whether what is declared in a map leaves no room there for another, live field. */
type Excludes = (declared: Fields, field: string, live: Fields) => boolean;

const oneOf =
  (...fields: string[]): Excludes =>
  (declared, field) =>
    fields.includes(field) && fields.some((other) => declared[other] !== undefined);

const onlyWith =
  (fields: readonly string[], selector: string, value: string): Excludes =>
  (declared, field) =>
    fields.includes(field) && declared[selector] !== undefined && declared[selector] !== value;

const HANDLERS = ['livenessProbe', 'readinessProbe', 'startupProbe', 'postStart', 'preStop'];

const EXCLUSIONS: readonly (readonly [isMap: (path: FieldPath) => boolean, Excludes])[] = [
  [anyField('**.env'), oneOf('value', 'valueFrom')],
  [anyField('**.env.valueFrom'), (declared): boolean => Object.keys(declared).length > 0],
  // A volume that names no source is an emptyDir.
  [anyField('**.spec.volumes'), (declared, field): boolean => field !== 'emptyDir' || Object.keys(declared).length > 1],
  [anyField('**.volumeMounts'), oneOf('subPath', 'subPathExpr')],
  [anyField(...HANDLERS.map((handler) => `**.${handler}`)), oneOf('exec', 'httpGet', 'tcpSocket', 'grpc', 'sleep')],
  [anyField('**.seccompProfile', '**.appArmorProfile'), onlyWith(['localhostProfile'], 'type', 'Localhost')],
  [
    anyField('**.securityContext'),
    (declared, field, live): boolean =>
      (field === 'privileged' && live[field] === true && declared.allowPrivilegeEscalation === false) ||
      (field === 'allowPrivilegeEscalation' && live[field] === false && declared.privileged === true),
  ],
  [anyField('**.spec.resourceClaims'), oneOf('resourceClaimName', 'resourceClaimTemplateName')],
  [anyField('spec.strategy', 'spec.updateStrategy'), onlyWith(['rollingUpdate'], 'type', 'RollingUpdate')],
  [
    anyField('spec.strategy', 'spec.updateStrategy'),
    (declared, field, live): boolean =>
      field === 'type' && live.type !== 'RollingUpdate' && declared.rollingUpdate !== undefined,
  ],
  [anyField('spec'), oneOf('minAvailable', 'maxUnavailable')],
  // The server itself drops a Service's other settings with its type.
  [anyField('spec'), onlyWith(['loadBalancerSourceRanges'], 'type', 'LoadBalancer')],
  [anyField('spec'), onlyWith(['externalName'], 'type', 'ExternalName')],
  [anyField('spec'), (declared, field): boolean => field === 'caBundle' && declared.insecureSkipTLSVerify === true],
  [anyField('spec.defaultBackend'), oneOf('service', 'resource')],
  [anyField('spec.defaultBackend.service.port'), oneOf('name', 'number')],
  [anyField('**.clientConfig'), oneOf('url', 'service')],
  [anyField('spec.conversion'), onlyWith(['webhook'], 'strategy', 'Webhook')],
];

/** For a built-in kind: whether a map as declared excludes a field that only the live one has. */
export function excludesBuiltIn(path: FieldPath, declared: Fields, field: string, live: Fields): boolean {
  return EXCLUSIONS.some(([isMap, excludes]) => isMap(path) && excludes(declared, field, live));
}

/** A CRD says it with `oneOf: [{ required: [a] }, { required: [b] }]`. */
export function excludesBySchema(schema: Schema, declared: Fields, field: string): boolean {
  const choices = listAt(schema, 'oneOf').map((choice) => listAt(choice, 'required'));
  const isChosen = (names: readonly unknown[]): boolean =>
    names.length > 0 && names.every((name) => at(declared, String(name)) !== undefined);
  return choices.some(isChosen) && choices.some((names) => names.includes(field));
}
