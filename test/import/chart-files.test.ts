import { neededForRendering } from '../../lib/helm/chart/needed-files';
import { rebuiltChart } from '../../lib/import/helm/rebuilt-chart';
import { privateFilesOption } from '../../lib/import/project/private-files';
import { Passwords } from '../../lib/secrets/passwords';

const rebuild = (files: Record<string, string>) => {
  const templates = Object.entries(files).map(([path, text]) => ({ path, content: Buffer.from(text) }));
  return rebuiltChart(
    { templates, otherFiles: [], metadata: {} } as any,
    { open: {}, secret: {}, secretPaths: [] },
    new Passwords([]),
  );
};

test.each([
  [false, 'creds: /etc/app/{{ $name }}.creds'],
  [false, 'token: /var/run/{{ .Release.Name }}/token'],
  [false, 'secret: web-{{ .Release.Name }}-tls'],
  [true, 'password: Walrus-{{ .Release.Name }}-7'],
  [true, 'password: /etc/pa$sword'],
  [true, 'creds: /etc/app/{{ $name }}.creds\npassword: Walrus-7'],
])('private: %s, for a template among the files with %j', (holdsSecrets, text) => {
  expect(rebuild({ 'files/a.yaml': text }).at(-1)).toMatchObject({ holdsSecrets });
});

test.each([
  [false, 'README.md', '{{ .Values.configFiles }}', {}],
  [false, 'unittests/a_test.yaml', '{{ tpl (.Files.Get (printf "files/%s" .file)) . }}', {}],
  [false, 'ci/a.yaml', '{{ range $path, $_ := .Files.Glob "boards/*" }}{{ $.Files.Get $path }}{{ end }}', {}],
  [true, 'templates/tests/a.yaml', '', {}],
  [true, 'files/a.ini', '', {}],
  [true, 'README.md', '{{ .Files.Get "README.md" }}', {}],
  [true, 'ci/a.yaml', '{{ (.Files.Glob "**.yaml").AsConfig }}', {}],
  [true, 'ci/a.yaml', '{{ range .Files }}{{ end }}', {}],
  [true, 'ci/a.yaml', '{{ .Files.Get .Values.file }}', { file: 'ci/a.yaml' }],
  [true, 'docs/a.md', '{{ tpl .Values.page . }}', { page: '{{ .Files.Get "docs/a.md" }}' }],
])('needed: %s, for %s beside %j', (isNeeded, path, template, values) => {
  const files = new Map([
    ['templates/a.yaml', template],
    [path, ''],
  ]);
  expect(neededForRendering(files, JSON.stringify(values))(path)).toBe(isNeeded);
});

test('a password in a file that nothing renders stays out of Git, and the config does not require the file', () => {
  const files = rebuild({ 'ci/a.yaml': 'password: Xk29fjq0Lm3z', 'files/a.ini': 'password = Xk29fjq0Lm3z' });
  expect(files.slice(2).map(({ holdsSecrets }) => holdsSecrets)).toEqual([true, true]);
  const project = { pathIn: (_, path) => path };
  expect(privateFilesOption(project, 'a', files)).toEqual({ privateFiles: ['chart/files/a.ini'] });
  expect(privateFilesOption(project, 'a', files.slice(0, 3))).toEqual({ privateFiles: [] });
});
