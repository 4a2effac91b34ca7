import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { fetchPinned } from '../../lib/sources/pinned';
import { cli } from '../support/cli';
import { configMap } from '../support/objects';
import { readFiles, scratch, writeFiles } from '../support/scratch';

const CONTENT = JSON.stringify(configMap('pinned'));
const sha256 = createHash('sha256').update(CONTENT).digest('hex');
const original = { ...process.env };
let requests: string[];
let origin: string;

const server = createServer(({ url, headers }, response) => {
  requests.push(url!);
  if (url === '/moved') response.writeHead(302, { location: '/file' }).end();
  else if (url === '/private' && headers.authorization !== `Basic ${btoa('me:hunter2')}`) response.writeHead(401).end();
  else if (url !== '/hangs') response.end(url === '/other' ? 'something else' : CONTENT);
}).on('connect', ({ url }, client) => {
  requests.push(`CONNECT ${url}`);
  client.write('HTTP/1.1 200 OK\r\n\r\n');
  client
    .on('error', () => undefined)
    .pipe(connect(Number(new URL(origin).port), '127.0.0.1').on('error', () => undefined))
    .pipe(client);
});

beforeAll(async () => {
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
});
afterAll(() => server.close().closeAllConnections());
beforeEach(() => {
  requests = [];
  process.env = { ...original, BROWNFIELD_CACHE: scratch(), BROWNFIELD_MIRROR: '' };
});

const get = async (path: string, base = origin) => (await fetchPinned({ url: `${base}${path}`, sha256 })).toString();

test('a file is downloaded once, through redirects, and again if the cache is damaged', async () => {
  expect(await Promise.all([get('/moved'), get('/moved')])).toEqual([CONTENT, CONTENT]);
  expect(await get('/moved')).toBe(CONTENT);
  expect(requests).toEqual(['/moved', '/file']);
  writeFiles(process.env.BROWNFIELD_CACHE!, { [sha256]: 'damaged' });
  expect(await get('/file')).toBe(CONTENT);
});

test('a wrong hash is refused, from the web and from a mirror, and is not cached', async () => {
  await expect(get('/other')).rejects.toThrow(`not the pinned ${sha256}`);
  expect(readFiles(process.env.BROWNFIELD_CACHE!)).toEqual({});
  process.env.BROWNFIELD_MIRROR = scratch({ [sha256]: 'tampered' });
  await expect(get('/file')).rejects.toThrow(`not the pinned ${sha256}`);
});

test('offline, or past the time limit, the error names the file to fetch and no password', async () => {
  process.env.BROWNFIELD_DOWNLOAD_TIMEOUT = '0.2';
  await expect(get('/hangs')).rejects.toThrow(`Cannot download ${origin}/hangs: no answer within 0.2 seconds`);
  await expect(get('/file?token=hunter2', 'http://me:hunter2@127.0.0.1:2')).rejects.toThrow(
    new RegExp(`^Cannot download http://127.0.0.1:2/file: .*\n.*DIR/${sha256}`),
  );
});

test('a proxy is used, and so is a login in the URL', async () => {
  Object.assign(process.env, { http_proxy: origin, no_proxy: '', NO_PROXY: '' });
  expect(await get('/private', 'http://me:hunter2@127.0.0.1:2')).toBe(CONTENT);
  expect(requests).toEqual(['CONNECT 127.0.0.1:2', '/private']);
});

test('vendor fills a mirror, from which a plan needs no network', async () => {
  const folder = scratch({
    'brownfield.yaml': {
      name: 'p',
      addons: [{ use: 'manifests', with: { urls: [{ url: `${origin}/file`, sha256 }] } }],
    },
  });
  const config = ['-f', join(folder, 'brownfield.yaml')];
  expect(await cli('vendor', join(folder, 'mirror'), ...config)).toMatchObject({
    status: 0,
    stdout: `${sha256}  ${origin}/file\n`,
  });

  Object.assign(process.env, { BROWNFIELD_CACHE: scratch(), BROWNFIELD_MIRROR: join(folder, 'mirror') });
  expect((await cli('plan', ...config, '--assume-empty')).stdout).toContain('ConfigMap default/pinned');
  expect(requests).toEqual(['/file']);
});
