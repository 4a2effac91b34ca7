import { at, fieldsAt, type KubeObject, withValueAt } from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import { isSecret } from '../generated/paths';
import { customized, type HelmContext } from './context';
import { identify, type Item, namespaceOf } from './items';
import { CHANGES_ANNOTATION } from './marks';

type Live = Awaited<ReturnType<HelmContext['lookUp']>>[number];

/** The chart's Secrets as they are in the cluster. */
export class LiveSecrets {
  static async of(context: HelmContext, items: readonly Item[]): Promise<LiveSecrets> {
    const read = async ({ object }: Item): Promise<[string, Live][]> => {
      const query = {
        apiVersion: 'v1',
        kind: 'Secret',
        namespace: namespaceOf(context, object),
        name: object.metadata.name,
      };
      return (await context.lookUp(query))
        .filter(({ isOurs }) => isOurs)
        .map((live) => [identify(context, object), live]);
    };
    const found = await Promise.all(items.filter(({ object }) => isSecret(object)).map(read));
    return new LiveSecrets(context, new Map(found.flat()));
  }

  private readonly context: HelmContext;
  private readonly byId: ReadonlyMap<string, Live>;

  private constructor(context: HelmContext, byId: ReadonlyMap<string, Live>) {
    this.context = context;
    this.byId = byId;
  }

  /** The highest count that any of them carries. */
  get changes(): number {
    return Math.max(
      0,
      ...[...this.byId.values()].map(({ object }) => Number(object.metadata.annotations?.[CHANGES_ANNOTATION]) || 0),
    );
  }

  exists({ object }: Item): boolean {
    return this.byId.has(identify(this.context, object));
  }

  /** It exists, and its values cannot be seen. */
  isHidden({ object }: Item): boolean {
    const live = this.byId.get(identify(this.context, object));
    return live !== undefined && (live.isWithheld || this.context.cluster.assumed);
  }

  /** The live Secret, if its values can be seen. */
  visible(item: Item): KubeObject | undefined {
    return this.isHidden(item) ? undefined : this.byId.get(identify(this.context, item.object))?.object;
  }

  othersKeys({ object }: Item): readonly string[] {
    return this.byId.get(identify(this.context, object))?.othersKeys ?? [];
  }

  /** Whether the chart now gives another value than it did. What others have written there is drift, and no such change. */
  isChanged(item: Item): boolean {
    const live = this.byId.get(identify(this.context, item.object));
    if (!live || this.isHidden(item)) return false;
    const isAsPatched = (key: string, present: unknown): boolean =>
      at(customized(this.context, item.object), 'data', key) === present;
    return Object.entries(fieldsAt(withEncodedData(item.object), 'data')).some(([key, value]) => {
      const present = at(live.object, 'data', key);
      return present !== undefined && present !== value && !live.othersKeys.includes(key) && !isAsPatched(key, present);
    });
  }

  /** The Secret with its count of changes. */
  toDeclare(item: Item, changes: number): KubeObject {
    const live = this.byId.get(identify(this.context, item.object));
    if (!live) return item.object;
    const count = this.isChanged(item) ? String(changes) : live.object.metadata.annotations?.[CHANGES_ANNOTATION];
    return withValueAt(item.object, ['metadata', 'annotations', CHANGES_ANNOTATION], count);
  }
}
