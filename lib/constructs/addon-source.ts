import { isAbsolute, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { IConstruct } from 'constructs';

type LazyFile = () => string | undefined;

const sources = new WeakMap<object, string>();
const definers = new WeakMap<object, LazyFile>();
const places = new WeakMap<IConstruct, string>();

/** Where an addon is declared: its entry in a config, or else its construct path. */
export function placeOfAddon(addon: IConstruct): string {
  return places.get(addon) ?? addon.node.path;
}

export function setPlaceOfAddon(addon: IConstruct, place: string): void {
  places.set(addon, place);
}

/** What names a definition to the user, and to "brownfield addons": a built-in name, a package or a file. */
export function sourceOf(definition: object): string | undefined {
  return sources.get(definition);
}

export function setSource(definition: object, source: string): void {
  sources.set(definition, source);
}

/** A path in the form that `use` tells from a package's name. */
export function asLocalSpecifier(path: string): string {
  return isAbsolute(path) || path.startsWith(`..${sep}`) ? path : `./${path}`;
}

export function noteDefiner(definition: object, file: LazyFile): void {
  definers.set(definition, file);
}

/** Where to correct a definition: what a config calls it, or else the file that defines it. */
export function placeOf(definition: object): string | undefined {
  return sourceOf(definition) ?? definers.get(definition)?.();
}

/** The file that called a function which is running now. V8 formats the stack only when it is read. */
export function callerOf(callee: (...inputs: never[]) => unknown): LazyFile {
  const trace: { stack?: string } = {};
  Error.captureStackTrace(trace, callee);
  return () => {
    const place = /^ +at (?:[^(\n]*\()?(.+?):\d+:\d+\)?$/m.exec(trace.stack ?? '')?.[1];
    return place && asLocalSpecifier(relative('.', place.startsWith('file:') ? fileURLToPath(place) : place));
  };
}
