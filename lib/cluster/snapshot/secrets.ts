import { keyOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { fieldsAt, type KubeObject, type StringMap } from '../../kubernetes/objects/object';
import { PLATFORM_LABEL } from '../../model/marks';
import type { LiveObject } from '../../model/snapshot';
import { BrownfieldError } from '../../support/errors';
import { type ApiClient, ApiError, FEW_NAMESPACES, hasStatus, resourcePath } from '../client/api';
import { withValues } from './redact';
import type { WantedSecrets } from './source';

/** Reads Secrets into memory. One that may not be read is left out, and the plan then says that it cannot tell. */
export async function readSecrets(
  api: ApiClient,
  { platform, namespaces, toAdopt }: WantedSecrets,
): Promise<Map<ObjectKey, LiveObject>> {
  const secrets = new Map<ObjectKey, LiveObject>();
  const read = async (namespace: string | undefined, query: StringMap): Promise<boolean> => {
    try {
      for (const item of await api.list(resourcePath('v1', 'secrets', namespace), { query })) {
        const secret = withValues({ ...fieldsAt(item), apiVersion: 'v1', kind: 'Secret' } as KubeObject);
        secrets.set(keyOf(secret), secret);
      }
      return true;
    } catch (error) {
      if (hasStatus(error, 403)) return false;
      if (error instanceof ApiError)
        throw new BrownfieldError(
          `Cannot read the platform's Secrets: the server refused, with HTTP ${error.status}.`,
          'Check that "kubectl get secrets" works, and run the command again.',
        );
      throw error;
    }
  };
  const ours = { labelSelector: `${PLATFORM_LABEL}=${platform}` };
  const isReadEverywhere = namespaces.length > FEW_NAMESPACES && (await read(undefined, ours));
  if (!isReadEverywhere) await Promise.all(namespaces.map((namespace) => read(namespace, ours)));
  const others = toAdopt.filter((key) => !secrets.has(key)).map(parseKey);
  await Promise.all(others.map(({ namespace, name }) => read(namespace, { fieldSelector: `metadata.name=${name}` })));
  return secrets;
}
