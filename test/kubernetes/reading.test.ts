import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BrownfieldError, loadConfig, plan, readSnapshot } from 'brownfield';
import fc from 'fast-check';
import { load } from 'js-yaml';
import { parseAhead, parseYaml } from '../../lib/kubernetes/yaml/read';
import { toYaml } from '../../lib/kubernetes/yaml/write';
import { awkwardText } from '../support/awkward-text';
import { cli } from '../support/cli';
import { readFiles, ROOT, scratch, writeFiles } from '../support/scratch';

const CLEAN = {
  'brownfield.yaml':
    'name: p\naddons:\n  - use: namespaces\n    with:\n      names: [shop, no]\n  - use: manifests\n    with:\n      paths: [objects.yaml]\n',
  'objects.yaml':
    'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: |\n    café\n    two\n---\napiVersion: v1\nkind: Service\nmetadata:\n  name: b\nspec:\n  ports:\n    - port: 80\n',
  'snapshot.json': readFileSync(join(ROOT, 'apps/k3s/snapshot.json'), 'utf8'),
};
const [CONFIG_MAP, SERVICE] = CLEAN['objects.yaml'].split('---\n').map((text): any => load(text));

async function synth(changes: object) {
  const folder = scratch({ ...CLEAN, ...changes });
  const { status, stderr } = await cli(
    'synth',
    '-f',
    join(folder, 'brownfield.yaml'),
    '--cluster',
    join(folder, 'snapshot.json'),
    '-o',
    join(folder, 'out'),
  );
  return status === 0 ? readFiles(join(folder, 'out')) : stderr.replaceAll(`${folder}/`, '');
}

describe('files as people save them give the clean result', () => {
  let clean;
  beforeAll(async () => void expect((clean = await synth({}))).toHaveProperty(['2-addons/Kustomization']));

  test.each<[string, (text: string) => unknown]>([
    ['a byte order mark', (text) => `\uFEFF${text}`],
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ["PowerShell's UTF-16", (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['big-endian UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
    ['UTF-16 with no mark', (text) => Buffer.from(text, 'utf16le')],
    ['no last line break', (text) => text.trimEnd()],
  ])('%s', async (_, save) => {
    expect(await synth(Object.fromEntries(Object.entries(CLEAN).map(([name, text]) => [name, save(text)])))).toEqual(
      clean,
    );
  });

  const exported = ({ metadata, ...rest }: any) => ({
    ...rest,
    metadata: {
      ...metadata,
      uid: 'u',
      resourceVersion: '1',
      creationTimestamp: '2026-01-01T00:00:00Z',
      managedFields: [{ manager: 'x' }],
      annotations: { 'kubectl.kubernetes.io/last-applied-configuration': '{}' },
    },
    status: { loadBalancer: {} },
  });
  test.each([
    [
      'JSON, indented with tabs',
      {
        'brownfield.yaml': JSON.stringify(load(CLEAN['brownfield.yaml']), null, '\t'),
        'objects.yaml': JSON.stringify({ kind: 'List', items: [CONFIG_MAP, SERVICE] }, null, '\t'),
      },
    ],
    [
      'empty documents',
      {
        'brownfield.yaml': `---\n${CLEAN['brownfield.yaml']}---\n`,
        'objects.yaml': `# a note\n---\n---\n${CLEAN['objects.yaml']}---\n# another\n`,
      },
    ],
    [
      'anchors and merge keys',
      {
        'brownfield.yaml': `x-with: &with { names: [shop, no] }\n${CLEAN['brownfield.yaml'].replace('names: [shop, no]', '<<: *with')}`,
        'objects.yaml': CLEAN['objects.yaml'].replace('name: b', '<<: { name: wrong }\n  name: &name b'),
      },
    ],
    [
      'an export',
      {
        'objects.yaml': {
          apiVersion: 'v1',
          kind: 'List',
          items: [
            CONFIG_MAP,
            { ...SERVICE, spec: { ...SERVICE.spec, clusterIP: '127.96.0.9', clusterIPs: ['127.96.0.9'] } },
          ].map(exported),
        },
      },
    ],
    [
      'a list from the API, whose items have no kind',
      {
        'objects.yaml': [
          {
            apiVersion: 'v1',
            kind: 'ConfigMapList',
            items: [{ metadata: CONFIG_MAP.metadata, data: CONFIG_MAP.data }],
          },
          SERVICE,
        ]
          .map((one) => JSON.stringify(one))
          .join('\n---\n'),
      },
    ],
  ])('%s', async (_, changes) => expect(await synth(changes)).toEqual(clean));
});

test.each([
  ['a Windows code page', Buffer.from(CLEAN['objects.yaml'], 'latin1'), 'objects.yaml:7: the file is not valid UTF-8.'],
  ['a tab', CLEAN['objects.yaml'].replace('  name: b', '\tname: b'), 'objects.yaml:13:1: tab characters'],
  ['a missing separator', CLEAN['objects.yaml'].replace('---\n', ''), 'objects.yaml:9:1: duplicated mapping key.'],
  [
    'a template',
    CLEAN['objects.yaml'].replace('name: b', 'name: {{ .Values.name }}'),
    'objects.yaml:10: a key under metadata.name is itself a map',
  ],
  [
    'a word that kubectl takes for a boolean',
    CLEAN['objects.yaml'].replace('\ndata:', '\ndata:\n  debug: on'),
    'objects.yaml:1: data.debug must be text.',
  ],
  [
    'a number too long to keep',
    CLEAN['objects.yaml'].replace('80', '9007199254740993'),
    'objects.yaml:10: the number at spec.ports[0].port cannot be kept exactly.',
  ],
  [
    'a mistyped metadata field',
    CLEAN['objects.yaml'].replace('name: b', 'name: b\n  namepsace: c'),
    'Did you mean "namespace"?',
  ],
  [
    'a kind in capitals',
    CLEAN['objects.yaml'].replace('ConfigMap', 'CONFIGMAP'),
    'objects.yaml:1: there is no kind CONFIGMAP.',
  ],
  ['no name', CLEAN['objects.yaml'].replace('name: b', 'namespace: b'), 'objects.yaml:10: metadata.name is missing.'],
  ['a repeated key in JSON', '{"kind": "a:\\"",\n"kind": "b"}', 'objects.yaml:2:1: duplicated mapping key.'],
  ['a number too long to keep in JSON', '{"port": 9007199254740993}', 'objects.yaml:1: the number at port cannot'],
  ['nothing', '# to do\n', 'objects.yaml holds no Kubernetes objects.'],
])('a manifest with %s is refused with its file, line and cause', async (_, content, message) => {
  expect(await synth({ 'objects.yaml': content })).toContain(message);
});

test('a text that was parsed ahead gives the same documents, places and errors, and nobody shares them', async () => {
  const [good, repeated] = ['# One\na: on\n---\n\nb: [010]\n', 'a: 1\na: 2\n'];
  const cases = [good, repeated].flatMap((text) =>
    (['kubectl', 'helm', 'config', 'values'] as const).map((dialect) => () => {
      try {
        return parseYaml(text, 'app.yaml', dialect);
      } catch (error) {
        return (error as Error).message;
      }
    }),
  );
  for (const parse of cases) {
    const plain = parse();
    await new Promise<void>((allAsked) => {
      const texts = function* () {
        yield good;
        setTimeout(allAsked);
        yield repeated;
      };
      parseAhead(texts(), new Promise(() => undefined));
    });
    const [first, second] = [parse(), parse()];
    expect([first, second]).toEqual([plain, plain]);
    if (typeof first !== 'string') expect(first[0].value).not.toBe((second as typeof first)[0].value);
  }
});

test('what we write is read back as the same value, by our reader and by a YAML 1.2 one, and so is JSON', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      awkwardText,
      fc.integer(),
      fc.boolean(),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.array(fc.tuple(awkwardText, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
    ),
  }));
  fc.assert(
    fc.property(value, (inner) => {
      const text = toYaml({ inner });
      const json = JSON.stringify({ inner });
      for (const read of [parseYaml(text, 'x')[0].value, load(text), parseYaml(json, 'x')[0].value])
        expect(JSON.stringify(read)).toBe(json);
    }),
    { numRuns: 2000 },
  );
});

test.each(Object.keys(CLEAN))('a mutated %s gives a result or one of our own errors', async (name) => {
  const original: string = CLEAN[name];
  const tokens = original.split(/("[^"]*"|\w+)/).filter(Boolean);
  const insertion = fc.oneof(
    awkwardText,
    fc.constantFrom('null', '[]', '{}', '7', 'true', '""', '"constructor"', '&a', '*a', ': ', ','),
  );
  const edits = fc.array(fc.tuple(fc.nat(tokens.length - 1), insertion), { minLength: 1, maxLength: 2 });
  const folder = scratch(CLEAN);
  const outcomes = new Set<string>();
  await fc.assert(
    fc.asyncProperty(edits, async (changes) => {
      writeFiles(folder, {
        [name]: tokens.map((token, index) => changes.find(([at]) => at === index)?.[1] ?? token).join(''),
      });
      try {
        await plan((await loadConfig(join(folder, 'brownfield.yaml'))).platform, {
          cluster: readSnapshot(join(folder, 'snapshot.json')),
        });
        outcomes.add('result');
      } catch (error: any) {
        // An addon's crash is wrapped in one of our errors too, and must not pass for one.
        if (!BrownfieldError.is(error) || / failed: /.test(error.message)) throw error;
        outcomes.add('error');
      }
    }),
    { numRuns: 400 },
  );
  expect([...outcomes].sort()).toEqual(['error', 'result']);
});
