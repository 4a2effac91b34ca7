import type { Revision } from '../../lib/model/revision';

/** An apply that succeeded, as did the one before it. */
export function revision(number: number, rest: Partial<Revision> = {}): Revision {
  return {
    revision: number,
    time: '2026-03-01T10:00:00Z',
    command: 'apply',
    result: 'succeeded',
    target: 'yaml',
    keep: 10,
    previous: number > 1 ? number - 1 : undefined,
    addons: [],
    counts: { created: 0, changed: 1, deleted: 0 },
    isDestructive: false,
    ...rest,
  };
}
