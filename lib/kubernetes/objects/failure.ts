import { BrownfieldError, messageOf } from '../../support/errors';
import { describeKey, type ObjectKey } from './identity';

/**
 * Does work on one object. A failure that nobody foresaw then names the object.
 * @param place Where it is declared; undefined if it no longer is.
 */
export function forObject<Result>(key: ObjectKey, place: string | undefined, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    if (BrownfieldError.is(cause)) throw cause;
    // After its first line, a library's message may print the whole object, which may be a Secret.
    const [fault = ''] = messageOf(cause).split('\n');
    throw new BrownfieldError(
      `${place === undefined ? '' : `${place}: `}${describeKey(key)} could not be handled: ${fault}`,
      'Check that its fields have the right types. If they do, run again with BROWNFIELD_DEBUG=1, and report what it prints.',
      { cause, place },
    );
  }
}
