import fc from 'fast-check';
import { formatSummary, parseSummary, partsIn } from '../../lib/cluster/history/head';
import { joinShares, splitByNamespace } from '../../lib/cluster/history/split';
import { registerSecretInputs } from '../../lib/secrets/text/known';
import { revision } from '../support/revisions';

const HOME = 'home';
const NAMESPACES = [HOME, 'red', 'blue'];
const ADDONS = ['first', 'second'];
const valueOf = (namespace: string) => `value-of-${namespace}-secrets`;
const inputOf = (namespace: string) => `input-of-${namespace}-secrets`;
beforeAll(() => registerSecretInputs(NAMESPACES.map(inputOf)));

const namespaced = (kind: string, namespace: string, rest: object = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name: 'a', namespace },
  ...rest,
});
const secretIn = (namespace: string, text: string) => namespaced('Secret', namespace, { stringData: { key: text } });
const objects = fc
  .tuple(fc.constantFrom(...NAMESPACES), fc.constantFrom(valueOf, inputOf))
  .chain(([namespace, textOf]) =>
    fc.constantFrom<any>(
      secretIn(namespace, textOf(namespace)),
      namespaced('Secret', namespace, { data: { key: btoa(textOf(namespace)) } }),
      namespaced('ConfigMap', namespace, { data: { url: `db://app:${textOf(namespace)}@db` } }),
      namespaced('ServiceAccount', namespace),
      namespaced('ServiceAccount', namespace, { note: inputOf(namespace) }),
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
      { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', metadata: { name: namespace } },
    ),
  );
const items = fc.array(fc.record({ object: objects }, { noNullPrototype: true }), { maxLength: 4 });
const addon = (name: string, declarations: any[], rollbackHooks: any[] = []) => ({
  outcome: { name, terraform: [] },
  declarations,
  inOtherScope: {},
  rollbackHooks,
  problems: [],
});
const contentOf = (addons: any[], own: any[] = [], before: any[] = []): any => ({
  desired: { platform: { name: 'test' }, addons, own: { declarations: own, inOtherScope: {}, problems: [] } },
  before,
  created: ['ConfigMap/red/new'],
});
const contents = fc.tuple(items, items, items, items, items).map(([first, second, hooks, own, before]) =>
  contentOf(
    [addon(ADDONS[0], first, hooks), addon(ADDONS[1], second)],
    own,
    before.map((one, index) => ({ ...one, fate: 'changed', entry: { addon: ADDONS[index % 2] } })),
  ),
);

/** As they come back from the cluster. */
function sharesOf(content: any, exists: (namespace: string) => boolean = () => true) {
  return new Map<string, any>(JSON.parse(JSON.stringify([...splitByNamespace(content, HOME, exists)])));
}
const join = (shares: Map<string, any>) => joinShares(shares.get(HOME).outline, shares, 7);

describe('splitting a revision by namespace', () => {
  test('loses nothing, and keeps the order', () => {
    fc.assert(fc.property(contents, (content) => void expect(join(sharesOf(content))).toEqual(content)));
  });

  test("keeps each namespace's values and secret inputs in it", () => {
    fc.assert(
      fc.property(contents, (content) => {
        for (const [place, share] of sharesOf(content)) {
          const text = JSON.stringify(share);
          for (const other of NAMESPACES.filter((one) => one !== place))
            for (const value of [valueOf(other), inputOf(other)])
              for (const form of [value, btoa(value)]) expect(text).not.toContain(form);
          const holdsInput = [inputOf(place), btoa(inputOf(place))].some((form) =>
            JSON.stringify(share.items).includes(form),
          );
          expect(share.inputs).toEqual(holdsInput ? [inputOf(place)] : []);
        }
      }),
    );
  });

  test('without one share, keeps the rest and has an error for each addon that lacks something', () => {
    fc.assert(
      fc.property(contents, (content) => {
        const shares = sharesOf(content);
        shares.delete('red');
        const { desired } = join(shares) as any;
        content.desired.addons.forEach((whole, index) => {
          const itemsOf = (one: any) => [...one.declarations, ...one.rollbackHooks];
          const joined = desired.addons[index];
          const isInBlue = ({ object }: any) => object.metadata.namespace === 'blue';
          expect(itemsOf(joined).filter(isInBlue)).toEqual(itemsOf(whole).filter(isInBlue));
          const lacksSome = itemsOf(joined).length < itemsOf(whole).length;
          expect(joined.problems.map(({ code }) => code)).toEqual(lacksSome ? ['revision-incomplete'] : []);
        });
      }),
    );
  });

  const webhook = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: 'a' },
    url: `https://example.com/${valueOf('red')}`,
  };
  const placesOf = (shares: Map<string, any>, text: string) =>
    [...shares].filter(([, share]) => JSON.stringify(share).includes(text)).map(([place]) => place);

  test("stores what has no namespace with its addon's Secrets, whose values it may repeat", () => {
    const content = contentOf([addon('first', [{ object: webhook }, { object: secretIn('red', valueOf('red')) }])]);
    expect(placesOf(sharesOf(content), valueOf('red'))).toEqual(['red']);
  });

  test('makes no Secret in a namespace that has only accounts and roles', () => {
    const content = contentOf([addon('first', [{ object: namespaced('ServiceAccount', 'red') }])]);
    expect([...sharesOf(content).keys()]).toEqual([HOME]);
  });

  test('stores what was there before in a namespace that exists', () => {
    const before = [{ object: { ...webhook, url: 'earlier' }, fate: 'changed', entry: { addon: 'first' } }];
    const content = contentOf([addon('first', [{ object: secretIn('red', valueOf('red')) }])], [], before);
    const shares = sharesOf(content, (namespace) => namespace === HOME);
    expect(placesOf(shares, 'earlier')).toEqual([HOME]);
  });
});

describe("a revision's head", () => {
  const stored = { ...revision(3), token: 'abc123', parts: { home: 2, red: 1 } };
  const headWith = (summary: string, label = '3'): any => ({
    metadata: {
      name: 'head',
      namespace: HOME,
      labels: { 'brownfield/revision': label },
      annotations: { 'brownfield/revision-summary': summary },
    },
  });
  const edited = (change: object) => headWith(JSON.stringify({ version: 1, ...stored, ...change }));

  test('names its parts', () => {
    const platform = { name: 'shop', inventoryNamespace: HOME };
    expect(NAMESPACES.map((one) => partsIn(one, platform, stored).map(({ name }) => name))).toEqual([
      ['brownfield.revision.shop.3', 'brownfield.revision.shop.3.abc123-1'],
      ['brownfield.revision.shop.3.abc123-0'],
      [],
    ]);
  });

  test('is read as it was written, and not under another number', () => {
    expect(parseSummary(headWith(formatSummary(stored)))).toEqual({ version: 1, ...stored });
    expect(parseSummary(headWith(formatSummary(stored), '4'))).toBeUndefined();
  });

  test('is passed over if it is cut off', () => {
    const text = formatSummary(stored);
    for (let length = 0; length < text.length; length++)
      expect(parseSummary(headWith(text.slice(0, length)))).toBeUndefined();
  });

  test.each([
    { time: 5 },
    { result: 'fine' },
    { parts: [] },
    { parts: { home: 1e12 } },
    { parts: { home: 'one' } },
    { counts: null },
    { addons: [null] },
    { addons: [{}] },
    { user: {} },
    { commit: { id: 5 } },
    { only: 'web' },
    { inherited: [{}] },
    { revision: '3' },
    { previous: 3 },
  ])('is passed over with %j', (change) => expect(parseSummary(edited(change))).toBeUndefined());

  test('of a newer version asks for an upgrade', () => {
    expect(() => parseSummary(edited({ version: 2 }))).toThrow('Secret home/head has version 2');
  });
});
