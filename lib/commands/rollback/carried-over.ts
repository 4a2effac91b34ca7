// Values that a stored declaration does not have right, because the config did not decide them.

import type { OpenRevision } from '../../cluster/history/read';
import { fieldSetsIn } from '../../cluster/owners/managed-fields';
import type { Lister } from '../../cluster/snapshot/source';
import { keyOf, kindOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { controllerFilledPaths } from '../../kubernetes/objects/normalize';
import {
  at,
  fieldsAt,
  forEachChild,
  type KubeObject,
  mapValues,
  pick,
  withValueAt,
} from '../../kubernetes/objects/object';
import { hasReference } from '../../kubernetes/objects/reference';
import { withEncodedData } from '../../kubernetes/objects/secret';
import type { Declaration } from '../../model/declaration';
import { declarationsOf } from '../../model/desired';
import { groupBy } from '../../support/collections';

/** An object as a later revision found it, and as that declared it. */
interface Sighting {
  readonly found: KubeObject;
  /** Undefined if it was deleted. */
  readonly declared?: KubeObject;
}

/** What is known of the objects since the target. */
export class CarriedOver {
  private readonly sightings: ReadonlyMap<ObjectKey, readonly Sighting[]>;
  private readonly list: Lister;
  private readonly resolvesReferences: boolean;

  /** @param resolvesReferences Terraform does not take part in this run. */
  constructor(later: readonly OpenRevision[], list: Lister, resolvesReferences: boolean) {
    const all = later.flatMap(({ desired, before }) => {
      const declared = new Map((desired ? declarationsOf(desired) : []).map(({ object }) => [keyOf(object), object]));
      return before.flatMap(({ object: found, fate }): Sighting[] => {
        if (fate === 'deleted') return [{ found }];
        const next = declared.get(keyOf(found));
        return next && fate === 'changed' ? [{ found, declared: withEncodedData(next) }] : [];
      });
    });
    this.sightings = groupBy(all, ({ found }) => keyOf(found));
    this.list = list;
    this.resolvesReferences = resolvesReferences;
  }

  async into(declaration: Declaration): Promise<Declaration> {
    if (declaration.skip !== undefined) return declaration;
    const known = this.resolvesReferences ? await this.withoutReferences(declaration.object) : declaration.object;
    const object = kindOf(known) === 'Secret' ? await this.withGeneratedValues(known, declaration) : known;
    return { ...declaration, object, handling: { ...declaration.handling, filledIn: this.filledInto(object) } };
  }

  /** A generated password stays as it is now, even if someone has rotated it. One that a later run replaced comes back. */
  private async withGeneratedValues(secret: KubeObject, { handling }: Declaration): Promise<KubeObject> {
    const encoded = withEncodedData(secret);
    const data = fieldsAt(encoded, 'data');
    const generated = handling.writeOnce ? Object.keys(data) : (handling.generatedKeys ?? []);
    if (generated.length === 0) return secret;
    const live = await this.read(secret);
    const valueOf = (key: string): unknown => {
      const replaced = this.sightingsOf(secret).find(
        ({ found, declared }) => at(found, 'data', key) !== at(declared, 'data', key),
      );
      return at(replaced?.found ?? live, 'data', key);
    };
    return {
      ...encoded,
      data: mapValues(data, (value, key) => (generated.includes(key) ? valueOf(key) : undefined) ?? value),
    };
  }

  /** Each text with a Terraform reference gets the value that Terraform gave it. */
  private async withoutReferences(object: KubeObject): Promise<KubeObject> {
    if (!hasReference(JSON.stringify(object))) return object;
    const source = this.sightingsOf(object)[0]?.found ?? (await this.read(object));
    const resolved = (value: unknown, actual: unknown): unknown => {
      if (typeof value === 'string') return hasReference(value) ? (actual ?? value) : value;
      let result = value;
      forEachChild(value, (child, step) => (result = withValueAt(result, [step], resolved(child, at(actual, step)))));
      return result;
    };
    const text = mapValues(fieldsAt(source, 'data'), (value) => Buffer.from(String(value), 'base64').toString());
    return resolved(object, kindOf(object) === 'Secret' ? { ...source, stringData: text } : source) as KubeObject;
  }

  /** The install hook that gave a webhook its certificate authority does not run again. */
  private filledInto(object: KubeObject): Declaration['handling']['filledIn'] {
    const paths = controllerFilledPaths(object).filter((path) => path.at(-1) === 'caBundle' && !at(object, ...path));
    const deleted = paths.length > 0 ? this.sightingsOf(object).findLast(({ declared }) => !declared) : undefined;
    const holder =
      deleted && fieldSetsIn(deleted.found).find(({ fields }) => JSON.stringify(fields).includes('caBundle'));
    if (!deleted || !holder) return undefined;
    const filled = paths.reduce((one, path) => withValueAt(one, path, at(deleted.found, ...path)), object);
    return { manager: holder.manager, patch: pick(filled, ['spec', 'webhooks']) };
  }

  private sightingsOf(object: KubeObject): readonly Sighting[] {
    return this.sightings.get(keyOf(object)) ?? [];
  }

  private async read(object: KubeObject): Promise<KubeObject | undefined> {
    const listing = await this.list(parseKey(keyOf(object)));
    return 'resources' in listing ? listing.resources[0] : undefined;
  }
}
