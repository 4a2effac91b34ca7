import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describeObject } from '../kubernetes/objects/identity';
import { parseManifests, type PlacedObject } from '../kubernetes/yaml/manifest';
import { valuesOfSecret } from '../secrets/classifier';
import { hasCiphertext, isEncrypted } from '../secrets/inputs/sops';
import { redactQuoted } from '../secrets/text/mask';
import { BrownfieldError } from '../support/errors';
import { isOnPath, run } from '../support/process';

const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export function kustomizationIn(folder: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => join(folder, name)).find((file) => existsSync(file));
}

/** Builds a folder with the real kustomize, or else with the one in kubectl. */
export async function buildKustomization(folder: string): Promise<PlacedObject[]> {
  const [program, command] = isOnPath('kustomize') ? ['kustomize', 'build'] : ['kubectl', 'kustomize'];
  const { ok, stdout, stderr } = await run(program, [command, resolve(folder)], { timeoutSeconds: 120 });
  if (!ok)
    throw new BrownfieldError(
      `${program} cannot build ${folder}: ${redactQuoted(stderr.trim())}`,
      `Correct it until "${program} ${command}" succeeds.`,
    );
  const objects = parseManifests(stdout, `${folder} as built`);
  // kustomize has changed what sops signed, and could be given the plain text only on disk.
  const encrypted = objects.find(
    ({ object }) =>
      isEncrypted(object) || valuesOfSecret(object).some((text) => object.kind === 'Secret' && hasCiphertext(text)),
  );
  if (encrypted)
    throw new BrownfieldError(
      `${folder} builds ${describeObject(encrypted.object)} from a file that is encrypted with sops, which kustomize cannot decrypt.`,
      'Take that file out of the kustomization, and list it as a manifest of its own under "paths".',
    );
  return objects;
}
