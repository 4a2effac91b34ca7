import { ApiError } from '../../cluster/client/api';
import { describeKey, parseKey } from '../../kubernetes/objects/identity';
import { isBuiltIn } from '../../kubernetes/objects/kinds';
import type { Declaration } from '../../model/declaration';
import type { Target } from '../../model/operation';
import { BrownfieldError } from '../../support/errors';
import { describeRefusal } from '../dry-run/message';

export interface ObjectTarget extends Target {
  readonly declaration?: Pick<Declaration, 'place'>;
}

export const RUN_AGAIN =
  'Changes that were already made are kept. Fix the error above, and run the command again to continue.';

/** A request that cannot succeed until something else has started, such as a webhook's server. */
export class NotAvailableYet extends Error {
  /** The admission webhook that did not answer, if that is the cause. */
  readonly webhook?: string;

  constructor(message: string) {
    super(message);
    this.webhook = /failed calling webhook "([^"]+)"/.exec(message)?.[1];
  }
}

export function isWebhookFailure(message: string): boolean {
  return /failed calling webhook|conversion webhook for .* failed/.test(message);
}

export function isUnavailable({ key }: ObjectTarget, error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  const isKindUnserved = error.status === 404 && !isBuiltIn(parseKey(key).kind);
  return isKindUnserved || error.status === 503 || (error.status >= 500 && isWebhookFailure(error.message));
}

export function refusal(verb: string, target: ObjectTarget, error: unknown): unknown {
  if (!(error instanceof ApiError)) return error;
  const { status } = error;
  if (isUnavailable(target, error))
    return new NotAvailableYet(status === 404 ? 'its kind is not served yet' : describeRefusal(error));
  const place = target.declaration ? ` (${target.declaration.place})` : '';
  return new BrownfieldError(`Cannot ${verb} ${describeKey(target.key)}${place}: ${describeRefusal(error)}`, RUN_AGAIN);
}
