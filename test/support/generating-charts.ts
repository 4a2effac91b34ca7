const chart = (name: string, templates: Record<string, string>, values: object = {}) => ({
  [`${name}/Chart.yaml`]: { apiVersion: 'v2', name, version: '1.0.0' },
  [`${name}/values.yaml`]: values,
  ...Object.fromEntries(Object.entries(templates).map(([file, text]) => [`${name}/templates/${file}.yaml`, text])),
});

const job = (name: string, events: string, value: string) => `
apiVersion: batch/v1
kind: Job
metadata: { name: ${name}, annotations: { helm.sh/hook: "${events}" } }
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{ name: main, image: example.com/job, env: [{ name: VALUE, value: "${value}" }] }]
`;

/** One password in many places and forms, and a file that has both a generated part and a value. */
export const DATABASE_CHART = chart(
  'database',
  {
    all: `
{{- $password := randAlphaNum 20 }}
apiVersion: v1
kind: Secret
metadata: { name: server }
stringData:
  password: {{ $password | quote }}
  app.ini: |
    [security]
    secret_key = {{ randAlphaNum 32 }}
    mail_password = {{ .Values.mail }}
---
apiVersion: v1
kind: Secret
metadata: { name: client }
stringData:
  password: {{ $password | quote }}
  url: postgres://{{ .Values.user }}:{{ $password }}@db:5432/shop
---
apiVersion: v1
kind: ConfigMap
metadata: { name: settings }
data:
  settings.yaml: |
    instance: {{ .Values.instance | default uuidv4 }}
    level: {{ .Values.level }}
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata:
      labels: { app: web }
      annotations: { checksum/all: {{ randAlphaNum 9 | sha256sum | quote }} }
    spec:
      containers:
        - name: main
          image: example.com/web:1
          envFrom: [secretRef: { name: server }, configMapRef: { name: settings }]
{{- if .Values.more }}
---
apiVersion: v1
kind: Secret
metadata: { name: more }
stringData:
  auth.json: {{ dict "auth" (printf "%s:%s" .Values.user $password | b64enc) | toJson | quote }}
  htpasswd: {{ htpasswd .Values.user $password | quote }}
  sha256: {{ sha256sum $password | quote }}
  own: {{ randAlphaNum 20 | quote }}
---${job('migrate', 'pre-install,pre-upgrade', '--password={{ $password }}')}
---${job('goodbye', 'pre-delete', '--last={{ $password }}')}
{{- end }}
`,
  },
  { user: 'shop', mail: 'first-mail-password', level: 'info' },
);

/** An authority whose key is stored nowhere. */
export const WEBHOOK_CHART = chart(
  'webhook',
  {
    all: `
{{- $ca := genCA "webhook" 1 }}
{{- range .Values.secrets }}
{{- $cert := genSignedCert . nil (list .) 1 $ca }}
---
apiVersion: v1
kind: Secret
metadata: { name: {{ . }} }
type: kubernetes.io/tls
data:
  tls.crt: {{ $cert.Cert | b64enc }}
  tls.key: {{ $cert.Key | b64enc }}
  {{- if $.Values.storesCa }}
  ca.crt: {{ $ca.Cert | b64enc }}
  {{- end }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: {{ .Release.Namespace }} }
webhooks:
{{- range .Values.webhooks }}
  - name: {{ . }}.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      url: https://127.0.0.1:1/
      caBundle: {{ $ca.Cert | b64enc }}
{{- end }}
`,
  },
  { secrets: ['serving'], webhooks: ['first'], storesCa: false },
);

const object = (kind: string, name: string, annotations: string, rest = '') =>
  `---\napiVersion: v1\nkind: ${kind}\nmetadata: { name: ${name}, annotations: { ${annotations} } }\n${rest}\n`;
const DRAWN = 'stringData: { key: {{ randAlphaNum 20 | quote }} }';
const HOOK = 'helm.sh/hook: pre-install';

/** What Helm leaves when it uninstalls, and what it does not. */
export const VAULT_CHART = chart('vault', {
  all: [
    object('Secret', 'root-key', HOOK, DRAWN),
    object('ConfigMap', 'identity', 'helm.sh/hook: post-install', 'data: { id: {{ uuidv4 }} }'),
    `{{ if .Release.IsInstall }}\n${object('Secret', 'first-only', HOOK, DRAWN)}{{ end }}\n`,
    object('Secret', 'passing', `${HOOK}, helm.sh/hook-delete-policy: hook-succeeded`, DRAWN),
    object('ConfigMap', 'kept', 'helm.sh/resource-policy: " Keep"'),
    object('Secret', 'session', '', DRAWN),
    object('ConfigMap', 'plain', '', 'data: { level: "{{ .Values.level }}" }'),
  ].join(''),
});
