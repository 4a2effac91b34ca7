import { AsyncLocalStorage } from 'node:async_hooks';

/** Texts to look for. */
export interface Texts {
  readonly values: Set<string>;
  /** Their forms by their first characters, so that one pass finds any of thousands. Made when it is first needed. */
  index?: Map<string, string[]>;
}

export interface Known extends Texts {
  /** What a plan shows anyway. */
  readonly names: Set<string>;
}

/** The secrets of one platform. They alone bear on its digests, files and snapshots. */
export interface SecretScope {
  readonly known: Known;
  readonly inputs: Texts;
  /** While an addon renders: the config's inputs, and those that this addon has read. */
  readonly addonInputs?: Texts;
  /** Whether other platforms' secrets go unmasked, because the result is stored and not printed. */
  readonly isAlone?: boolean;
}

/** The bundled commands and the library that a platform loads are two copies of this file. */
export function sharedByCopies<Value>(name: string, make: () => Value): Value {
  return ((globalThis as Record<symbol, Value | undefined>)[Symbol.for(`brownfield.${name}`)] ??= make());
}

const scopes = sharedByCopies('secretScope.v1', () => new AsyncLocalStorage<SecretScope>());

export function newScope(): SecretScope {
  return { known: { values: new Set(), names: new Set() }, inputs: { values: new Set() } };
}

export function currentScope(): SecretScope | undefined {
  return scopes.getStore();
}

export function inScope<Result>(scope: SecretScope, work: () => Result): Result {
  return scopes.run(scope, work);
}

/** For what is stored: it must not depend on which other platforms this process has seen. */
export function amongOwnSecrets<Result>(work: () => Result): Result {
  const scope = currentScope();
  return scope ? inScope({ ...scope, isAlone: true }, work) : work();
}
