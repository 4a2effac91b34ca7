import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readOutput } from '../../lib/helm/chart/output';
import { type ChartRequest, renderChart } from '../../lib/helm/program/render';
import { scratch } from '../support/scratch';

const STAMP = { number: 7, time: '2024-05-06T07:08:09Z', isExact: true };
const EPOCH = String(Date.parse(STAMP.time) / 1000);
const chartYaml = (name: string, more = '') => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${more}`;
const printing = (name: string, data: Record<string, string>) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n` +
  Object.entries(data)
    .map(([key, action]) => `  ${key}: "${action}"\n`)
    .join('');

async function rendered(chart: string | Buffer, more: Partial<ChartRequest> = {}) {
  const request = { chart, release: 'shop', namespace: 'shop', valueFiles: [], values: {}, apiVersions: [] };
  const [text] = await renderChart({ ...request, stamp: STAMP, ...more });
  return Object.fromEntries(readOutput(text).objects.map(({ object }) => [object.metadata.name, object.data]));
}

const CASES: Record<string, [template: string, printed: string]> = {
  root: ['{{ $.Release.Revision }}', '7'],
  whole: ['{{ (toYaml .Release | fromYaml).Revision }}', '7'],
  indexed: ['{{ index .Release "Revision" | add1 }}', '8'],
  tight: ['{{now|unixEpoch}}', EPOCH],
  trimmed: ['{{- now.Unix -}}', EPOCH],
  method: ['{{ now.UTC.Format "15:04:05" }}', '07:08:09'],
  argument: ['{{ date "2006-01-02" now }}', '2024-05-06'],
  later: ['{{ now | dateModify "24h" | htmlDate }}', '2024-05-07'],
  zoned: ['{{ dateInZone "15" (now) "UTC" }}', '07'],
  variable: ['{{ $now := now }}{{ $now.Year }}', '2024'],
  helm2: ['{{ .Release.Time | date "2006" }}', '2024'],
  ago: ['{{ now | dateModify "-90m" | ago }}', '1h30m0s'],
  words: ['now {{ "now" }} {{ (dict "now" "ago").now }}{{/* it\'s }} now */}}', 'now now ago'],
  escaped: ['{{ `{{ now }}` }}', '{{ now }}'],
  value: ['{{ tpl .Values.inner . }}', EPOCH],
  nested: ['{{ tpl .Values.outer . }}', `${EPOCH} ${EPOCH}`],
  file: ['{{ tpl (.Files.Get "files/time.txt") $ }}', EPOCH],
  verbatim: ['{{ .Files.Get "files/time.txt" }}', '{{ now | unixEpoch }}'],
  files: ['{{ range $path, $_ := .Files.Glob "**" }}{{ $path }}{{ end }}', 'files/time.txt'],
  library: ['{{ include "common.stamp" . }}', `7 at ${EPOCH}`],
};

test('a chart sees its number and time, however it asks, in a folder and in an archive', async () => {
  const folder = scratch({
    'shop/Chart.yaml': chartYaml('shop'),
    'shop/.helmignore': '.helmignore\nignored.txt\n',
    'shop/ignored.txt': 'no',
    'shop/values.yaml': JSON.stringify({
      inner: '{{ now | unixEpoch }}',
      outer: '{{ tpl .Values.inner . }} {{ tpl (print (.Values.inner) "") $ | trim }}',
    }),
    'shop/files/time.txt': '{{ now | unixEpoch }}',
    'shop/templates/facts.yaml': printing(
      'facts',
      Object.fromEntries(Object.entries(CASES).map(([key, [template]]) => [key, template])),
    ),
    'shop/charts/part/Chart.yaml': chartYaml('part'),
    'shop/charts/part/templates/part.yaml': printing('part', { seen: '{{ .Release.Revision }} {{ now.Unix }}' }),
    'common/Chart.yaml': chartYaml('common', 'type: library\n'),
    'common/templates/_stamp.tpl': '{{ define "common.stamp" }}{{ .Release.Revision }} at {{ now.Unix }}{{ end }}',
  });
  execFileSync('helm', ['package', 'common', '--destination', 'shop/charts'], { cwd: folder });
  execFileSync('helm', ['package', 'shop'], { cwd: folder });
  const facts = Object.fromEntries(Object.entries(CASES).map(([key, [, printed]]) => [key, printed]));
  for (const chart of [join(folder, 'shop'), readFileSync(join(folder, 'shop-1.0.0.tgz'))])
    expect(await rendered(chart)).toEqual({ facts, part: { seen: `7 ${EPOCH}` } });
});

test.each(['{{ now | date }}', '{{ now.Year }} {{ tpl .Values.missing . }}', '{{ now | nothing }}'])(
  'the error of %s is the one that Helm gives for the chart itself',
  async (template) => {
    const chart = scratch({ 'Chart.yaml': chartYaml('shop'), 'templates/bad.yaml': printing('bad', { template }) });
    const [ours, helms] = await Promise.all(
      [STAMP, undefined].map((stamp) => rendered(chart, { stamp }).catch(String)),
    );
    expect(ours).toContain('shop/templates/bad.yaml:6');
    expect(ours).toBe(helms);
  },
);

test("with a cluster that is only assumed, a chart sees Kubernetes' own APIs", async () => {
  const has = '{{ .Capabilities.APIVersions.Has "apps/v1" }}';
  const chart = scratch({ 'Chart.yaml': chartYaml('shop'), 'templates/facts.yaml': printing('facts', { has }) });
  expect(await rendered(chart, { kubeVersion: 'v1.34.1' })).toEqual({ facts: { has: 'true' } });
});
