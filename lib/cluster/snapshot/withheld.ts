import { type FieldPath, forEachChild } from '../../kubernetes/objects/object';
import { Unknown } from './cluster';

/** Stands in a saved snapshot for a value that it leaves out. The field is there, and its value is unknown. */
export const WITHHELD = '(withheld by brownfield)';

/** Thrown where a decision needs a value that the snapshot leaves out. */
export class Withheld extends Unknown {
  override readonly remedy: string =
    'Plan against the live cluster: leave out --cluster. If the config has changed since, a new snapshot may be enough: brownfield inspect -f CONFIG -o FILE';

  constructor(what: string) {
    super(what);
    this.message = `the snapshot leaves out ${what}`;
  }
}

export function isWithheld(value: unknown): boolean {
  return typeof value === 'string' && value.includes(WITHHELD);
}

/** Where the first withheld value is, at any depth. */
export function withheldIn(value: unknown): FieldPath | undefined {
  if (isWithheld(value)) return [];
  let found: FieldPath | undefined;
  forEachChild(value, (child, step) => {
    // A snapshot has each schema whole, and they are most of what a plan holds.
    const below = found || step === 'openAPIV3Schema' ? undefined : withheldIn(child);
    if (below) found = [step, ...below];
  });
  return found;
}
