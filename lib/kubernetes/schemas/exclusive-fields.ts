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

/** Each with the end of the map's path, written without list positions. */
const EXCLUSIONS: readonly (readonly [path: RegExp, Excludes])[] = [
  [/\.env$/, oneOf('value', 'valueFrom')],
  [/\.env\.valueFrom$/, (declared): boolean => Object.keys(declared).length > 0],
  // A volume that names no source is an emptyDir.
  [/spec\.volumes$/, (declared, field): boolean => field !== 'emptyDir' || Object.keys(declared).length > 1],
  [/\.volumeMounts$/, oneOf('subPath', 'subPathExpr')],
  [/(Probe|\.postStart|\.preStop)$/, oneOf('exec', 'httpGet', 'tcpSocket', 'grpc', 'sleep')],
  [/\.(seccomp|appArmor)Profile$/, onlyWith(['localhostProfile'], 'type', 'Localhost')],
  [
    /\.securityContext$/,
    (declared, field, live): boolean =>
      (field === 'privileged' && live[field] === true && declared.allowPrivilegeEscalation === false) ||
      (field === 'allowPrivilegeEscalation' && live[field] === false && declared.privileged === true),
  ],
  [/spec\.resourceClaims$/, oneOf('resourceClaimName', 'resourceClaimTemplateName')],
  [/^spec\.(strategy|updateStrategy)$/, onlyWith(['rollingUpdate'], 'type', 'RollingUpdate')],
  [
    /^spec\.(strategy|updateStrategy)$/,
    (declared, field, live): boolean =>
      field === 'type' && live.type !== 'RollingUpdate' && declared.rollingUpdate !== undefined,
  ],
  [/^spec$/, oneOf('minAvailable', 'maxUnavailable')],
  // The server itself drops a Service's other settings with its type.
  [/^spec$/, onlyWith(['loadBalancerSourceRanges'], 'type', 'LoadBalancer')],
  [/^spec$/, onlyWith(['externalName'], 'type', 'ExternalName')],
  [/^spec$/, (declared, field): boolean => field === 'caBundle' && declared.insecureSkipTLSVerify === true],
  [/^spec\.defaultBackend$/, oneOf('service', 'resource')],
  [/^spec\.defaultBackend\.service\.port$/, oneOf('name', 'number')],
  [/\.clientConfig$/, oneOf('url', 'service')],
  [/^spec\.conversion$/, onlyWith(['webhook'], 'strategy', 'Webhook')],
];

/** For a built-in kind: whether a map as declared excludes a field that only the live one has. */
export function excludesBuiltIn(path: FieldPath, declared: Fields, field: string, live: Fields): boolean {
  const text = path.filter((step) => typeof step === 'string').join('.');
  return EXCLUSIONS.some(([pattern, excludes]) => pattern.test(text) && excludes(declared, field, live));
}

/** A CRD says it with `oneOf: [{ required: [a] }, { required: [b] }]`. */
export function excludesBySchema(schema: Schema, declared: Fields, field: string): boolean {
  const choices = listAt(schema, 'oneOf').map((choice) => listAt(choice, 'required'));
  const isChosen = (names: readonly unknown[]): boolean =>
    names.length > 0 && names.every((name) => at(declared, String(name)) !== undefined);
  return choices.some(isChosen) && choices.some((names) => names.includes(field));
}
