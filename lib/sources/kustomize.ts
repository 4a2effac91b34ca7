import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describeObject } from '../kubernetes/objects/identity';
import { listAt } from '../kubernetes/objects/object';
import { parseManifests, type PlacedObject } from '../kubernetes/yaml/manifest';
import { parseYaml } from '../kubernetes/yaml/read';
import { valuesOfSecret } from '../secrets/classifier';
import { hasCiphertext, isEncrypted } from '../secrets/inputs/sops';
import { redactQuoted } from '../secrets/text/mask';
import { BrownfieldError } from '../support/errors';
import { LIMITS } from '../support/limits';
import { isOnPath, run } from '../support/process';
import { readTextFile } from '../support/text-file';
import { withoutCredentials } from './download';

const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
const AS_BUILT = ' as built';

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
  const objects = parseManifests(stdout, folder + AS_BUILT);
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

/**
 * kustomize downloads a remote base by itself, each time, so no mirror can hold it.
 * @param places Of objects. Those that kustomize built tell their folders.
 */
export function refuseRemoteBases(places: readonly string[]): void {
  const folders = new Set(places.flatMap((place) => (place.includes(AS_BUILT) ? place.split(AS_BUILT, 1) : [])));
  for (const folder of folders) {
    const file = kustomizationIn(folder);
    if (file === undefined) continue;
    const content = parseYaml(readTextFile(file, LIMITS.yamlBytes), file)[0]?.value;
    for (const base of ['resources', 'components', 'bases'].flatMap((key) => listAt(content, key).map(String))) {
      if (!existsSync(resolve(folder, base)))
        throw new BrownfieldError(
          `${file} takes ${withoutCredentials(base)} from the network, and a mirror cannot hold that.`,
          'Make a copy that has it on disk, with "kustomize localize", and name that folder in the config.',
        );
      folders.add(resolve(folder, base));
    }
  }
}
