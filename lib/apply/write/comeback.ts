// A rollback creates again what a later run deleted. What the server and controllers had added is put back too, without
// becoming ours: a later apply would remove it.

import type { KubeObject } from '../../kubernetes/objects/object';
import type { Comeback } from '../../model/declaration';
import type { WritingStep } from '../../model/step';
import { preconditionOn } from '../../plan/write';
import { BrownfieldError } from '../../support/errors';
import { writeAfterControllers } from './made-by-controller';
import type { Writer } from './writer';

/** @returns The object as the server stored our own body. */
export async function bringBack(
  step: WritingStep,
  { specs = [], filledIn }: Comeback,
  writer: Writer,
  warn: (message: string) => void,
): Promise<KubeObject | undefined> {
  const stored = await createWithFirstOf(specs, step, writer, warn);
  if (stored && filledIn) await writer.patch(step, filledIn.patch, preconditionOn(stored, false), filledIn.manager);
  return stored;
}

async function createWithFirstOf(
  [spec, ...others]: readonly unknown[],
  step: WritingStep,
  writer: Writer,
  warn: (message: string) => void,
): Promise<KubeObject | undefined> {
  if (spec === undefined) return writeAfterControllers(step, writer);
  const { write } = step;
  const created = await writer.write(step, { ...write, body: { ...write.body, spec } }).catch((cause: unknown) => {
    if (!BrownfieldError.is(cause)) throw cause;
    if (others.length === 0) warn(`It may get another address or port: ${cause.fault}`);
    return undefined;
  });
  if (!created) return createWithFirstOf(others, step, writer, warn);
  // A Service keeps what it was allocated when a write leaves that out.
  return writer.write(step, { ...write, precondition: preconditionOn(created, false) });
}
