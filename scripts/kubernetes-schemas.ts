// Rewrites lib/kubernetes/schemas/built-in.json from the OpenAPI of a real API server, which it starts on loopback.
import { writeFileSync } from 'node:fs';
import { ControlPlane } from '../test/e2e/support/control-plane';
import { cleanUp } from '../test/support/scratch';
import { extractSchemas } from './extract-kubernetes-schemas';

async function main(): Promise<void> {
  writeFileSync('lib/kubernetes/schemas/built-in.json', await extractSchemas(await ControlPlane.start()));
}

void main().finally(cleanUp);
