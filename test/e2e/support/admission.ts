import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { guardOn } from '../../support/objects';
import { later } from '../../support/scratch';
import type { ControlPlane } from './control-plane';

/** Registers a mutating webhook on loopback for objects with the label `admission: NAME`. `patchFor` gives a JSON patch. */
export async function mutateOnAdmission(
  cluster: ControlPlane,
  name: string,
  resource: string,
  patchFor: (object: any) => object[],
) {
  const tls = {
    cert: readFileSync(cluster.certificate),
    key: readFileSync(join(cluster.folder, 'certs/apiserver.key')),
  };
  const server = createServer(tls, async (incoming, outgoing) => {
    const { request, ...envelope }: any = await json(incoming);
    const operations = request.object ? patchFor(request.object) : [];
    const patch = { patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(operations)).toString('base64') };
    const response = { uid: request.uid, allowed: true, ...(operations.length > 0 ? patch : {}) };
    outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ ...envelope, response }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  later(() => server.close().closeAllConnections());
  const clientConfig = {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    caBundle: tls.cert.toString('base64'),
  };
  const objectSelector = { matchLabels: { admission: name } };
  await cluster.create({
    ...guardOn(name, resource, { clientConfig, objectSelector }),
    kind: 'MutatingWebhookConfiguration',
  });
}
