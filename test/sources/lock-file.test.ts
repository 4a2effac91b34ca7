import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { allows } from '../../lib/helm/program/versions';
import { LockFile } from '../../lib/sources/lock-file';
import { Resolver } from '../../lib/sources/resolver';
import { sha256Of } from '../../lib/sources/store';
import { scratch } from '../support/scratch';

const [A, B] = ['a', 'b'].map((digit) => digit.repeat(64));
const SHOP = { chart: 'shop', repo: 'https://charts.example.com', version: '1.0.0' };
const ADDRESS = 'https://charts.example.com/shop:1.0.0';
const VERSION_1 = `version: 1\ncharts:\n  ${ADDRESS}: sha256:${A}\n`;
const open = (text: string | Buffer) => new LockFile(scratch({ 'brownfield.lock': text }));

beforeEach(() => void (process.env.BROWNFIELD_CACHE = scratch()));

test.each([
  ['clean', VERSION_1],
  ['with CRLF and a BOM', `\uFEFF${VERSION_1.replaceAll('\n', '\r\n')}`],
  ['without a last newline', VERSION_1.trim()],
])('version 1 opens: %s', (_, text) => expect(open(text).get(ADDRESS)).toBe(A));

test.each([
  ['', /is empty or damaged/],
  [VERSION_1.slice(0, -10), /brownfield.lock:3.*64 hex digits/],
  [VERSION_1.replace('version: 1', 'version: 2'), /newer brownfield/],
  [`${VERSION_1}<<<<<<< HEAD\n  x: y\n=======\n>>>>>>> main\n`, /brownfield.lock:4.*merge conflict/],
  [`${VERSION_1}  ${ADDRESS}: sha256:${B}\n`, /brownfield.lock:4/],
])('a damaged lock pins nothing afresh: %j', (text, message) => expect(() => open(text)).toThrow(message));

test('the file has the same bytes in whatever order charts were added, and gives each back', () =>
  fc.assert(
    fc.property(fc.uniqueArray(fc.webUrl().map((url) => `${url}:1.0.0+x`)), (addresses) => {
      const write = (some: string[]) => new LockFile(scratch()).with(some.map((address) => [address, A])).content;
      expect(write([...addresses].reverse())).toBe(write(addresses));
      const lock = open(write(addresses));
      expect(addresses.filter((address) => lock.get(address) !== A)).toEqual([]);
    }),
    { numRuns: 25 },
  ));

test('charts that are resolved at once are each pulled once, and all locked', async () => {
  const folder = scratch();
  const pull = jest.fn(async ({ version }) => Buffer.from(version));
  const versions = ['1.0.0', '2.0.0', '1.0.0'];
  for (let run = 0; run < 2; run++)
    await Promise.all(versions.map((version) => new Resolver(folder, pull).chart({ ...SHOP, version })));
  expect(pull).toHaveBeenCalledTimes(2);
  expect(readFileSync(join(folder, 'brownfield.lock'), 'utf8').match(/sha256:\w+/g)).toEqual(
    ['1.0.0', '2.0.0'].map((version) => `sha256:${sha256Of(Buffer.from(version))}`),
  );
});

test('a slash after the repository does not get a republished chart past the lock', async () => {
  const resolver = new Resolver(scratch({ 'brownfield.lock': VERSION_1 }), async () => Buffer.from('other'));
  await expect(resolver.chart({ ...SHOP, repo: `${SHOP.repo}/` })).rejects.toThrow('was republished');
});

test.each([
  ['>=1.25.0-0', 'v1.31.2-eks-7f9249a', true],
  ['>=1.25.0', 'v1.33.1+k3s1', true],
  ['>= 1.25, < 1.30', '1.31', false],
  ['^1.32.0-0', '1.31.9', false],
  ['<1.20 || >=1.30', '1.31', true],
  ['anything', '1.31', true],
  [undefined, '1.31', true],
])('kubeVersion %s allows %s: %s', (constraint, cluster, isAllowed) =>
  expect(allows(constraint, cluster)).toBe(isAllowed),
);
