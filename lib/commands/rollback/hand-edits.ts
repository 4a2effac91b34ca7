// An apply sets back what people have changed by hand, such as a rotated password. No revision declares those values.

import type { OpenRevision } from '../../cluster/history/read';
import { asDeclared } from '../../cluster/owners/as-declared';
import { describeKey, keyOf, parseKey, splitKindId } from '../../kubernetes/objects/identity';
import type { Declaration } from '../../model/declaration';
import { declarationsOf } from '../../model/desired';
import { about, type Problem, warning } from '../../model/problem';
import { listOf } from '../../support/text';

/** For a run that failed, which should leave no trace: each object that it set back is declared as it found it. */
export function withHandEdits(declarations: readonly Declaration[], { before, desired }: OpenRevision): Declaration[] {
  const edited = new Map(before.filter(({ editors }) => editors).map(({ object }) => [keyOf(object), object]));
  if (!desired || edited.size === 0) return [...declarations];
  const written = new Map(declarationsOf(desired).map(({ object }) => [keyOf(object), object]));
  return declarations.map((declaration) => {
    const key = keyOf(declaration.object);
    const found = edited.get(key);
    return found ? { ...declaration, object: asDeclared(found, desired.platform.name, written.get(key)) } : declaration;
  });
}

/** A rollback gives what was declared. These say how to get the rest. */
export function lostHandEdits(later: readonly OpenRevision[], only: readonly string[] | undefined): Problem[] {
  return later
    .filter(({ command }) => command === 'apply')
    .flatMap(({ revision, before }) =>
      before.flatMap(({ object, editors, entry }) => {
        if (!editors || only?.includes(entry?.addon ?? '') === false) return [];
        const key = keyOf(object);
        const { kind, namespace, name } = parseKey(key);
        const typed = [splitKindId(kind).kind, namespace, name].filter(Boolean).join('/');
        const problem = warning(
          'not-rolled-back',
          `Revision ${revision} overwrote what ${listOf(editors)} had changed in ${describeKey(key)}, and a rollback gives only what was declared.`,
          `To get that change back, run: brownfield restore ${typed} --from ${revision}`,
        );
        return [about({ key }, problem)];
      }),
    );
}
