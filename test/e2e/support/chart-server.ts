import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer, type ServerOptions } from 'node:https';
import { type AddressInfo, createServer as createTcpServer, type Socket } from 'node:net';
import { later } from '../../support/scratch';

const TLS_HANDSHAKE = 22;

export const sha256 = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');

/** A chart repository and an OCI registry in one, with one chart. */
export async function serve(archive: Buffer, login?: string, tls?: ServerOptions) {
  const metadata = { apiVersion: 'v2', name: 'facts', version: '1.2.3' };
  const config = JSON.stringify(metadata);
  const blob = (type: string, content: string | Buffer) => ({
    mediaType: `application/vnd.cncf.helm.${type}`,
    digest: `sha256:${sha256(content)}`,
    size: content.length,
  });
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const layers = [blob('chart.content.v1.tar+gzip', archive)];
  const manifest = JSON.stringify({ schemaVersion: 2, mediaType, config: blob('config.v1+json', config), layers });
  const files = {
    '/index.yaml': JSON.stringify({
      apiVersion: 'v1',
      entries: { facts: [{ ...metadata, urls: ['facts-1.2.3.tgz'] }] },
    }),
    '/facts-1.2.3.tgz': archive,
    '/v2/facts/tags/list': JSON.stringify({ name: 'facts', tags: ['1.2.3'] }),
    '/v2/facts/manifests/1.2.3': manifest,
    [`/v2/facts/manifests/sha256:${sha256(manifest)}`]: manifest,
    [`/v2/facts/blobs/sha256:${sha256(config)}`]: config,
    [`/v2/facts/blobs/sha256:${sha256(archive)}`]: archive,
  };
  const answer: RequestListener = ({ url = '', headers }, response) => {
    if (login && headers.authorization !== `Basic ${btoa(login)}`)
      return void response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="charts"' }).end();
    const content = files[url];
    if (!content) return void response.writeHead(404).end();
    const digest = `sha256:${sha256(content)}`;
    response.writeHead(200, {
      'Content-Type': mediaType,
      'Content-Length': content.length,
      'Docker-Content-Digest': digest,
    });
    response.end(content);
  };
  // Older Helm takes a registry on loopback for a plain one.
  const either = (socket: Socket) =>
    socket.once('readable', () => {
      const first = socket.read(1);
      if (!first) return;
      socket.unshift(first);
      (first[0] === TLS_HANDSHAKE ? createTlsServer(tls!, answer) : createServer(answer)).emit('connection', socket);
    });
  const server = tls ? createTcpServer(either) : createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => new Promise((resolve) => server.close(resolve));
  later(stop);
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, stop };
}
