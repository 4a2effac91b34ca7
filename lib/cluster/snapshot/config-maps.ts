// Others' ConfigMaps can be large, and planning needs only their metadata. So the kind is listed without content, and
// content is read only for those that a platform manages or declares.

import { keyOf, type ObjectKey } from '../../kubernetes/objects/identity';
import { fieldsAt, type KubeObject, type StringMap } from '../../kubernetes/objects/object';
import { INVENTORY_LABEL, PLATFORM_LABEL } from '../../model/marks';
import { groupBy } from '../../support/collections';
import { type ApiClient, resourcePath } from '../client/api';
import { FROM_WATCH_CACHE, listMetadata } from '../client/lister';

export const CONFIG_MAP = 'ConfigMap';

/** Reads ConfigMaps into `objects`. Its methods throw ApiError. */
export class ConfigMapReader {
  private readonly api: ApiClient;
  private readonly objects: Map<ObjectKey, KubeObject>;
  private readonly withoutContent = new Map<ObjectKey, KubeObject>();

  constructor(api: ApiClient, objects: Map<ObjectKey, KubeObject>) {
    this.api = api;
    this.objects = objects;
  }

  /** All of them, with the content of those that have a platform's label. */
  async list(namespace?: string): Promise<void> {
    const [listed, labelled] = await Promise.all([
      listMetadata(this.api, pathIn(namespace)),
      this.listWhole(namespace, { labelSelector: PLATFORM_LABEL, ...FROM_WATCH_CACHE }),
    ]);
    for (const configMap of listed.map(asConfigMap)) {
      const key = keyOf(configMap);
      const cached = labelled.get(key);
      const whole = cached?.metadata.resourceVersion === configMap.metadata.resourceVersion ? cached : undefined;
      this.objects.set(key, whole ?? configMap);
      if (whole) this.withoutContent.delete(key);
      else this.withoutContent.set(key, configMap);
    }
  }

  /** Reads the content that is needed and still missing. One that was deleted since it was listed counts as absent. */
  async readContent(declared: ReadonlySet<ObjectKey>): Promise<void> {
    const isNeeded = (configMap: KubeObject): boolean => {
      const { labels = {} } = configMap.metadata;
      return PLATFORM_LABEL in labels || INVENTORY_LABEL in labels || declared.has(keyOf(configMap));
    };
    const byNamespace = groupBy(this.withoutContent.values(), ({ metadata }) => metadata.namespace);
    const reads = [...byNamespace].flatMap(([namespace, listed]) => {
      const needed = listed.filter(isNeeded);
      if (needed.length * 2 > listed.length) return [this.readInto(needed, namespace, {})];
      return needed.map((one) =>
        this.readInto([one], namespace, { fieldSelector: `metadata.name=${one.metadata.name}` }),
      );
    });
    try {
      await Promise.all(reads);
    } finally {
      // After a failure, their missing content must not be taken for empty.
      for (const [key, configMap] of this.withoutContent) if (isNeeded(configMap)) this.objects.delete(key);
    }
  }

  private async readInto(
    needed: readonly KubeObject[],
    namespace: string | undefined,
    query: StringMap,
  ): Promise<void> {
    const found = await this.listWhole(namespace, query);
    for (const key of needed.map(keyOf)) {
      const whole = found.get(key);
      if (whole) this.objects.set(key, whole);
      else this.objects.delete(key);
      this.withoutContent.delete(key);
    }
  }

  private async listWhole(namespace: string | undefined, query: StringMap): Promise<Map<ObjectKey, KubeObject>> {
    const configMaps = (await this.api.list(pathIn(namespace), { query })).map(asConfigMap);
    return new Map(configMaps.map((configMap) => [keyOf(configMap), configMap]));
  }
}

function pathIn(namespace: string | undefined): string {
  return resourcePath('v1', 'configmaps', namespace);
}

function asConfigMap(item: unknown): KubeObject {
  return { ...fieldsAt(item), apiVersion: 'v1', kind: CONFIG_MAP } as KubeObject;
}
