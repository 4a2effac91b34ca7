import { type ObjectKey, parseKey, splitKindId } from '../kubernetes/objects/identity';
import { sameJson } from '../kubernetes/objects/object';
import { groupBy } from '../support/collections';
import type { ErrorCode, ProblemCode, WarningCode } from './problem-codes';

/** Extended by listed-codes-only.d.ts, in this repository alone. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface CodeRules {}

/** One of these codes of the catalogue or, in an addon from another package, a code of its own. */
export type CodeOrOwn<Listed extends ProblemCode> = CodeRules extends { readonly listedOnly: true }
  ? Listed
  : Listed | (string & {});

export interface Problem {
  readonly severity: 'error' | 'warning';
  /** A stable name for scripts. */
  readonly code: CodeOrOwn<ProblemCode>;
  readonly message: string;
  readonly remedy: string;
  /** The one object that it is about, named as in a plan's `objects`. */
  readonly object?: { readonly kind: string; readonly namespace?: string; readonly name: string };
  /** The one addon that it is about, named as in a plan's `addons` and `objects`. */
  readonly addon?: string;
  /** Where that object or addon is declared: a file and line, or a construct's path. */
  readonly place?: string;
}

/** What a problem is about. */
export interface ProblemSubject {
  readonly key?: ObjectKey;
  readonly addon?: string;
  readonly place?: string;
}

export function error(code: ErrorCode, message: string, remedy: string): Problem {
  return { severity: 'error', code, message, remedy };
}

export function warning(code: WarningCode, message: string, remedy: string): Problem {
  return { severity: 'warning', code, message, remedy };
}

export function isError({ severity }: Problem): boolean {
  return severity === 'error';
}

/** Says what a problem is about. What it says already stands, since whoever made it knew best. */
export function about({ key, addon, place }: ProblemSubject, problem: Problem): Problem {
  return {
    ...problem,
    object: problem.object ?? (key === undefined ? undefined : objectAt(key)),
    addon: problem.addon ?? addon,
    place: problem.place ?? place,
  };
}

function objectAt(key: ObjectKey): Problem['object'] {
  const { kind, namespace, name } = parseKey(key);
  return { kind: splitKindId(kind).kind, namespace, name };
}

/** Equal for two problems that a reader could not tell apart. */
export function idOfProblem({ severity, code, message, remedy }: Problem): string {
  return [severity, code, message, remedy].join('\0');
}

/** Each problem once. One that several objects or addons have is about none of them in particular. */
export function distinctProblems(problems: readonly Problem[]): Problem[] {
  return [...groupBy(problems, idOfProblem).values()].map((copies) =>
    copies.reduce((one, other) => ({
      ...one,
      object: sameJson(one.object, other.object) ? one.object : undefined,
      addon: one.addon === other.addon ? one.addon : undefined,
      place: one.place === other.place ? one.place : undefined,
    })),
  );
}
