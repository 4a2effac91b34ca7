// Values that a stored declaration does not have right, because the config did not decide them.

import type { OpenRevision } from '../../cluster/history/read';
import type { Lister } from '../../cluster/snapshot/source';
import { keyOf, kindOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import {
  at,
  fieldsAt,
  forEachChild,
  type KubeObject,
  mapValues,
  textAt,
  withValueAt,
} from '../../kubernetes/objects/object';
import { hasReference } from '../../kubernetes/objects/reference';
import { withEncodedData } from '../../kubernetes/objects/secret';
import type { Declaration } from '../../model/declaration';
import { declarationsOf } from '../../model/desired';
import { groupBy } from '../../support/collections';
import { comebackOf } from './comeback';

/** An object as a later revision found it, and as that declared it. */
interface Sighting {
  readonly found: KubeObject;
  /** Undefined if it was deleted. */
  readonly declared?: KubeObject;
}

/** One key of a Secret, in base64. */
interface GeneratedValue {
  readonly key: string;
  readonly stored: string;
  /** Undefined if someone has removed it. */
  readonly now?: string;
}

/** A shorter value may be part of another by chance. */
const SHORTEST_SHARED = 8;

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

  /** @param declarations Those of one addon. */
  async into(declarations: readonly Declaration[]): Promise<Declaration[]> {
    const all = await Promise.all(
      declarations.map(async (declaration) => {
        if (declaration.skip !== undefined) return { declaration, generated: [] };
        const object = this.resolvesReferences ? await this.withoutReferences(declaration.object) : declaration.object;
        const deleted = this.sightingsOf(object).findLast(({ declared }) => !declared);
        const handling = { ...declaration.handling, comeback: deleted && comebackOf(object, deleted.found) };
        const known = { ...declaration, object, handling };
        return { declaration: known, generated: await this.generatedIn(known) };
      }),
    );
    const renewed = all.flatMap(({ generated }) => generated).filter(({ stored, now = stored }) => now !== stored);
    return all.map(({ declaration, generated }) => {
      if (generated.length === 0) return declaration;
      const secret = withEncodedData(declaration.object);
      const values = generated.map(({ key, stored, now }) => [key, now ?? inStepWith(renewed, stored)] as const);
      return {
        ...declaration,
        object: { ...secret, data: { ...fieldsAt(secret, 'data'), ...Object.fromEntries(values) } },
      };
    });
  }

  /** A generated password stays as it is now, even if someone has rotated it. One that a later run replaced comes back. */
  private async generatedIn({ object, handling }: Declaration): Promise<GeneratedValue[]> {
    if (kindOf(object) !== 'Secret') return [];
    const generated = Object.entries(fieldsAt(withEncodedData(object), 'data')).filter(
      ([key]) => handling.writeOnce === true || handling.generatedKeys?.includes(key),
    );
    const live = generated.length > 0 ? await this.read(object) : undefined;
    return generated.map(([key, stored]) => {
      const replaced = this.sightingsOf(object).find(
        ({ found, declared }) => at(found, 'data', key) !== at(declared, 'data', key),
      );
      return { key, stored: String(stored), now: textAt(replaced?.found ?? live, 'data', key) };
    });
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

  private sightingsOf(object: KubeObject): readonly Sighting[] {
    return this.sightings.get(keyOf(object)) ?? [];
  }

  private async read(object: KubeObject): Promise<KubeObject | undefined> {
    const listing = await this.list(parseKey(keyOf(object)));
    return 'resources' in listing ? listing.resources[0] : undefined;
  }
}

/**
 * For a value that is gone. Secrets share passwords, as a server's does with its client's URL, so it follows those that
 * have been rotated since.
 */
function inStepWith(renewed: readonly GeneratedValue[], stored: string): string {
  const decoded = (value: string): string => Buffer.from(value, 'base64').toString('latin1');
  let text = decoded(stored);
  for (const other of renewed) {
    const [then, now] = [decoded(other.stored), decoded(other.now ?? other.stored)];
    if (Math.min(text.length, then.length) < SHORTEST_SHARED) continue;
    const start = then.indexOf(text);
    const [prefix, suffix] = [then.slice(0, start), then.slice(start + text.length)];
    if (start < 0) text = text.replaceAll(then, () => now);
    else if (now.startsWith(prefix) && now.endsWith(suffix))
      text = now.slice(prefix.length, now.length - suffix.length);
  }
  return Buffer.from(text, 'latin1').toString('base64');
}
