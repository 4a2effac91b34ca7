import { channel } from 'node:diagnostics_channel';

/** Each message is the list of what is under way, the newest last. The command line shows it on a terminal. */
export const ACTIVITIES = 'brownfield.activities';

const listeners = channel(ACTIVITIES);
const underWay: string[] = [];

/** For work that may take a while, and prints nothing. */
export async function during<Result>(activity: string, work: () => Result | Promise<Result>): Promise<Result> {
  underWay.push(activity);
  listeners.publish(underWay);
  try {
    return await work();
  } finally {
    underWay.splice(underWay.lastIndexOf(activity), 1);
    listeners.publish(underWay);
  }
}
