import { textAt } from '../../kubernetes/objects/object';

/** What a release's record says of the number and the time that its chart saw. */
export interface RevisionStamp {
  /** `.Release.Revision`. A record without one was rendered with 1. */
  readonly number?: number;
  /** The number to count on from, if a rollback has made this revision a copy of an earlier one. */
  readonly newest?: number;
  /** What `now` gives, if the chart asks. */
  readonly time?: string;
}

/** These go into a template, so nothing else may pass for them. */
export function parseStamp(data: unknown): RevisionStamp {
  const field = (key: string, form: RegExp): string | undefined => form.exec(textAt(data, key) ?? '')?.[0];
  const count = (key: string): number | undefined => Number(field(key, /^\d{1,9}$/)) || undefined;
  const time = field('time', /^\d{4}-\d\d-\d\dT[\d:]{8}Z$/);
  return { number: count('number'), newest: count('newest'), time: Date.parse(time ?? '') ? time : undefined };
}

export function newestNumber({ number = 1, newest = number }: RevisionStamp): number {
  return newest;
}
