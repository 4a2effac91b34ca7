import fc from 'fast-check';
import { featuresOf } from '../../lib/helm/program/features';
import { stamped } from '../../lib/helm/program/stamp';
import { parseStamp } from '../../lib/helm/records/stamp';

const file = (path: string, text: string) => ({ path, bytes: Buffer.from(text) });

test.each([
  ['looksUp', '{{ default (fromJson "{}") (lookup "v1" "Secret" "a" "b") }}'],
  ['looksUp', 'text: "{{\\nlookup \\"v1\\" \\"Secret\\" \\"a\\" \\"b\\" }}"'],
  ['knowsApis', '{{ $capabilities := .Capabilities }}'],
  ['knowsRevision', '{{ toYaml .Release }}'],
  ['knowsUpgrades', '{{ toYaml .Release }}'],
  ['knowsTime', '{{ printf "}}%s" now }}'],
  ['mayVary', '{{ randAlphaNum 16 | b64enc }}'],
  ['mayVary', '{{ tpl (printf "{{ %s }}" "uuidv4") . }}'],
  ['mayVary', '{{ $ca := genCA "ca" 365 }}'],
  ['mayVary', '{{ keys .Values.map | join "," }}'],
  ['mayVary', '{{ .Values.map | values | first }}'],
  ['mayVary', '{{ date "2006" .Values.unset }}'],
  ['mayVary', '{{ (lookup "v1" "Secret" "a" "b").data }}'],
  ['knowsTime', 'text: "{{ date \\"2006\\" now }}"'],
])('%s is seen in %s, in a subchart and in values', (feature, text) => {
  const subchart = { ...file('charts/part.tgz', ''), files: [file('part/templates/a.yaml', text)] };
  expect(featuresOf([subchart], [])[feature]).toBe(true);
  expect(featuresOf([], [text])[feature]).toBe(true);
});

test('a plain chart needs no server and no copy', () => {
  const files = [
    file(
      'templates/a.yaml',
      'from: now-6h\nname: {{ .Release.Name }}-{{ .Values.now }}{{/* for now */}}\nvalues: {{ .Values.keys | default "date" }}',
    ),
    file('README.md', 'It uses lookup, and .Release.Revision.'),
  ];
  expect(Object.values(featuresOf(files, []))).not.toContain(true);
});

test('the copy of a template that calls no clock has the same bytes', () => {
  const piece = fc.constantFrom('now ', 'é\r\n', "it's ", '"', '{{ .now }}', '{{ "}} now" }}', '{{- /* now */ -}}');
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const files = [file('templates/a.yaml', pieces.join(''))];
      expect(stamped({ isFolder: true, files }, { time: '2024-05-06T07:08:09Z' }).files[0]).toEqual(files[0]);
    }),
  );
});

test('a record that was edited puts nothing into a template', () => {
  expect(parseStamp({ number: '1 }}', newest: '-2', time: '2024-13-45T99:99:99Z' })).toEqual({});
});
