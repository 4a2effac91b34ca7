import { stringify } from 'yaml';
import type { Dice } from './dice';
import { type Draft, GENERATED } from './draft';
import { hooks } from './hooks';

const checksumOf = (file: string) => `{{ include (print $.Template.BasePath "/${file}.yaml") . | sha256sum | quote }}`;

function password(draft: Draft, dice: Dice) {
  const lookUp = '(lookup "v1" "Secret" .Release.Namespace "login")';
  const drawn = dice.pick([
    '{{- $password := randAlphaNum 16 | b64enc }}',
    '{{- $password := uuidv4 | b64enc }}',
    `{{- $password := dig "data" "${GENERATED}password" (randAlphaNum 16 | b64enc) ${lookUp} }}`,
    `{{- $live := default (fromJson "{}") ${lookUp} }}\n` +
      `{{- $password := get ($live.data | default dict) "${GENERATED}password" | default (randAlphaNum 16 | b64enc) }}`,
  ]);
  draft.overrides.account = draft.varying(dice, ['alice-the-first', 'bob-the-second']);
  const data = { [`${GENERATED}password`]: '{{ $password | quote }}' };
  const copy = dice.percent(30) && draft.has(dice) ? ['---', draft.object('Secret', 'login-copy', { data })] : [];
  draft.add(
    'login',
    drawn,
    draft.object('Secret', 'login', { data: { ...data, account: '{{ .Values.account | b64enc | quote }}' } }),
    ...copy,
  );
  draft.secretsOfPods.push('login');
  if (dice.about('checksum').percent(50)) draft.podAnnotations[`${GENERATED}checksum`] = checksumOf('login');
}

function certificate(draft: Draft) {
  // RSA keys, which genCA makes, would take most of the test's time.
  const key = '(genPrivateKey "ecdsa")';
  const authority = '{{ $ca.Cert | b64enc | quote }}';
  const webhook = {
    name: 'check.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    // It has no rules, so it is never called.
    clientConfig: { caBundle: authority, service: { name: 'web', namespace: '{{ .Release.Namespace }}' } },
  };
  const data = {
    [`${GENERATED}ca.crt`]: authority,
    [`${GENERATED}tls.crt`]: '{{ $cert.Cert | b64enc | quote }}',
    [`${GENERATED}tls.key`]: '{{ $cert.Key | b64enc | quote }}',
  };
  draft.add(
    'certificate',
    `{{- $ca := genCAWithKey "ca" 365 ${key} }}`,
    `{{- $cert := genSignedCertWithKey "web" nil (list "web") 365 $ca ${key} }}`,
    draft.object('Secret', 'tls', { data }),
    '---',
    draft.object('ValidatingWebhookConfiguration', draft.id, { webhooks: [webhook] }),
  );
  draft.secretsOfPods.push('tls');
}

function lookup(draft: Draft, dice: Dice) {
  draft.others.push({ metadata: { name: 'site' }, data: { region: 'north' } });
  const choices = {
    region: '{{ dig "data" "region" "none" (lookup "v1" "ConfigMap" .Release.Namespace "site") | quote }}',
    absent: '{{ empty (lookup "v1" "ConfigMap" .Release.Namespace "absent") | quote }}',
    namespace: '{{ dig "status" "phase" "none" (lookup "v1" "Namespace" "" .Release.Namespace) | quote }}',
    first: '{{ dig "data" "first" .Chart.Version (lookup "v1" "ConfigMap" .Release.Namespace "settings") | quote }}',
  };
  Object.assign(draft.settings, Object.fromEntries(dice.some(Object.entries(choices))));
}

function capabilities(draft: Draft, dice: Dice) {
  const apis = ['policy/v1', 'policy/v1beta1', 'batch/v1/CronJob', 'autoscaling/v2beta2', 'monitoring.coreos.com/v1'];
  for (const api of dice.some(apis))
    draft.settings[api.replaceAll('/', '.')] = `{{ .Capabilities.APIVersions.Has "${api}" | quote }}`;
  const field = dice.pick(['Version', 'GitVersion', 'Minor']);
  draft.settings.kubernetes = `{{ .Capabilities.KubeVersion.${field} | quote }}`;
}

function revision(draft: Draft, dice: Dice) {
  const place = dice.pick(['settings', 'pods', 'job']);
  const number = '{{ .Release.Revision | quote }}';
  if (place === 'settings') draft.settings.revision = number;
  if (place === 'pods') draft.podAnnotations.revision = number;
  if (place !== 'job') return;
  const spec = { template: { spec: draft.podSpec('load', {}, { restartPolicy: 'Never' }) } };
  draft.add('load', draft.object('Job', 'load-{{ .Release.Revision }}', { spec }));
}

function upgrade(draft: Draft, dice: Dice) {
  if (dice.percent(50)) draft.settings.upgrade = '{{ .Release.IsUpgrade | quote }}';
  else {
    const only = draft.object('ConfigMap', 'sometimes', { data: { service: '{{ .Release.Service | quote }}' } });
    draft.add('sometimes', `{{- if .Release.${dice.pick(['IsInstall', 'IsUpgrade'])} }}`, only, '{{- end }}');
  }
}

function time(draft: Draft, dice: Dice) {
  const format = dice.pick(['unixEpoch', 'date "2006-01-02T15:04:05Z07:00"', 'date "20060102150405"', 'toString']);
  dice.pick([draft.podAnnotations, draft.settings])[`${GENERATED}time`] = `{{ now | ${format} | quote }}`;
}

function rollme(draft: Draft) {
  draft.podAnnotations[`${GENERATED}rollme`] = '{{ randAlphaNum 8 | quote }}';
}

function subchart(draft: Draft, dice: Dice) {
  const alias = dice.pick([undefined, 'store']);
  const key = alias ?? 'cache';
  draft.dependencies.push({ name: 'cache', version: '0.1.0', alias, condition: `${key}.enabled` });
  draft.defaults[key] = { enabled: true, size: draft.varying(dice, ['small', 'large']) };
  draft.defaults.global = { zone: 'a' };
  if (dice.percent(50)) draft.values.global = { zone: 'b' };
  draft.overrides[key] = { enabled: draft.has(dice) };
  const data = Object.fromEntries(['size', 'mode', 'global.zone'].map((one) => [one, `{{ .Values.${one} | quote }}`]));
  Object.assign(draft.files, {
    'charts/cache/Chart.yaml': stringify({ apiVersion: 'v2', name: 'cache', version: '0.1.0' }),
    'charts/cache/values.yaml': stringify({ size: 'tiny', mode: 'lru' }),
    'charts/cache/templates/settings.yaml': draft.object('ConfigMap', '{{ .Chart.Name }}', { data }),
  });
}

function crds(draft: Draft, dice: Dice) {
  const group = `${draft.id}.example.com`;
  const description = draft.varying(dice, ['A widget', 'A better widget']);
  const schema = { openAPIV3Schema: { type: 'object', description, 'x-kubernetes-preserve-unknown-fields': true } };
  draft.files['crds/widgets.yaml'] = stringify({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: {
      ...{ group, scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' } },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  // While Helm installs, it is chance whether the server already lists the new API.
  if (dice.percent(50) && draft.version > 1)
    draft.settings.widgets = `{{ .Capabilities.APIVersions.Has "${group}/v1" | quote }}`;
  const spec = { size: draft.varying(dice, [1, 2]) };
  if (draft.has(dice)) draft.add('widget', draft.object('Widget', 'first', { apiVersion: `${group}/v1`, spec }));
}

function typedValues(draft: Draft, dice: Dice) {
  const given = {
    count: 3,
    large: 20260114,
    ratio: 1.5,
    whole: 1e15,
    flag: false,
    text: '007',
    word: 'no',
    gone: null,
  };
  for (const [key, value] of dice.some(Object.entries(given), 40)) {
    draft.defaults[key] = 'default';
    if (dice.percent(50)) draft.values[key] = value;
    else draft.set.push(`${key}=${value}`);
    const printed = dice.pick(['quote', 'toJson | quote', 'default "empty" | quote']);
    draft.settings[key] = `{{ .Values.${key} | ${printed} }}`;
  }
  if (dice.percent(50)) return;
  draft.defaults.build = 1;
  draft.set.push('build=20260114');
  draft.tag = '{{ .Values.build }}';
}

function changingDefaults(draft: Draft, dice: Dice) {
  draft.defaults.database = { major: draft.varying(dice, [15, 16, 17]), name: 'shop' };
  if (dice.percent(50)) draft.values.database = { name: 'orders' };
  draft.settings.database = '{{ .Values.database | toJson | quote }}';
}

function comingAndGoing(draft: Draft, dice: Dice) {
  const resources = { requests: { storage: '1Gi' } };
  const bodies = {
    ConfigMap: { data: { [draft.varying(dice, ['this', 'that'])]: 'text' } },
    Secret: { stringData: { phrase: draft.varying(dice, ['open-sesame-1', 'open-sesame-2']) } },
    Service: { spec: { selector: { app: 'web' }, ports: [{ port: draft.varying(dice, [80, 8080]) }] } },
    ServiceAccount: {},
    PersistentVolumeClaim: { spec: { accessModes: ['ReadWriteOnce'], storageClassName: 'standard', resources } },
  };
  for (const [kind, body] of dice.some(Object.entries(bodies), 40)) {
    const annotations = dice.percent(30) ? { 'helm.sh/resource-policy': 'keep' } : undefined;
    if (draft.has(dice)) draft.add(`extra-${kind}`, draft.object(kind, 'extra', { annotations, ...body }));
  }
}

/** Comes last, since it prints what the others have gathered. */
export function workload(draft: Draft, dice: Dice) {
  draft.overrides.greeting = draft.varying(dice, ['hello', 'welcome']);
  const data = { ...draft.settings, greeting: '{{ .Values.greeting | quote }}' };
  draft.add('settings', draft.object('ConfigMap', 'settings', { data }));
  const isGenerated = Object.keys(data).some((key) => key.startsWith(GENERATED));
  if (dice.percent(50))
    draft.podAnnotations[isGenerated ? `${GENERATED}settings` : 'settings'] = checksumOf('settings');

  const container = {
    image: `example.com/${draft.id}/web:${draft.tag}`,
    env: draft.varying(dice, [['MODE'], ['MODE', 'DEBUG']]).map((name) => ({ name, value: 'on' })),
    envFrom: [{ configMapRef: { name: 'settings' } }, ...draft.secretsOfPods.map((name) => ({ secretRef: { name } }))],
  };
  const labels = { app: 'web' };
  const annotations = Object.keys(draft.podAnnotations).length > 0 ? draft.podAnnotations : undefined;
  const template = { metadata: { labels, annotations }, spec: draft.podSpec('web', container) };
  draft.add('web', draft.object('Deployment', 'web', { spec: { selector: { matchLabels: { ...labels } }, template } }));
}

/** Each with the percentage of charts that have it. */
export const FEATURES: [(draft: Draft, dice: Dice) => void, number][] = [
  [hooks, 70],
  [password, 35],
  [certificate, 12],
  [lookup, 20],
  [capabilities, 20],
  [revision, 20],
  [upgrade, 15],
  [time, 12],
  [rollme, 8],
  [subchart, 25],
  [crds, 10],
  [typedValues, 35],
  [changingDefaults, 30],
  [comingAndGoing, 50],
];
