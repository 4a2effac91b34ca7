import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Project } from '../support/project';
import { contentOf, secretValuesIn, setByHandIn, type State } from './state';
import type { World } from './world';

export const ROLLBACK = ['rollback', '--yes', '--no-wait'];
const PLATFORM = ['--platform', 'model'];

/**
 * The way back from one step, with no config at hand.
 *
 * - `restore` gives back each object that it is asked for as it was, with what people had added. That holds after
 *   any step, and before or after a rollback.
 * - `rollback` gives back all the declared content of every object, if the step began where a successful run had left
 *   off. Like `apply`, it undoes edits by hand. After a run that did not finish, the revision before the step
 *   describes a state that never was, and a check may refuse it. Nothing declares the records of a release that was
 *   taken over and then uninstalled, so those take a `restore`.
 */
export class Undo {
  /** The names of the objects that the step removed or changed. */
  readonly lost: string[];
  /** Those that the step stored. */
  readonly revisions: any[];
  /** The last whole config was applied to the end, and so was all that came after it. */
  readonly beganClean: boolean;
  private readonly emptyFolder: Project;

  constructor(
    private readonly world: World,
    readonly before: State,
    private readonly after: State,
  ) {
    this.lost = [...before.objects]
      .filter(([name, object]) => !isDeepStrictEqual(contentOf(object), contentOf(after.objects.get(name))))
      .map(([name]) => name);
    this.revisions = after.revisions.filter(({ revision }) => revision > (before.revisions.at(-1)?.revision ?? 0));
    const whole = before.revisions.findLastIndex(
      ({ command, only }) => /apply|destroy|rollback/.test(command) && !only,
    );
    this.beganClean =
      whole >= 0 &&
      before.revisions.slice(whole).every(({ result, command }) => result === 'succeeded' && command !== 'restore');
    this.emptyFolder = new Project(world.cluster, {});
    rmSync(join(this.emptyFolder.folder, 'brownfield.yaml'));
  }

  async rollBack({ isKilledFirst = false } = {}) {
    const { world } = this;
    const target = this.before.revisions.at(-1)?.revision ?? 0;
    // The number is given only where the manual says that the default is another.
    const command = async () => {
      const { revision, result, rolledBackTo } = (await world.state()).revisions.at(-1);
      const isUnfinished = result !== 'succeeded' && rolledBackTo !== undefined;
      const isDefault = isUnfinished
        ? rolledBackTo === target
        : revision === this.revisions[0].revision && this.before.revisions.at(-1)?.result === 'succeeded';
      return [...ROLLBACK, ...(isDefault ? [] : [String(target)]), ...PLATFORM];
    };
    if (isKilledFirst) await world.runAndKill(await command(), this.emptyFolder);
    const status = await world.run(await command(), this.emptyFolder);
    await this.expectNoSecretPrinted();
    if (!this.beganClean) return expect([0, 2]).toContain(status);
    expect(status).toBe(0);
    await this.expectDeclaredContent();
    world.count('given back by rollback');
  }

  async restore() {
    const { world } = this;
    const present = await world.state();
    const isLastChange = present.revisions.at(-1).revision === this.revisions[0].revision;
    const from = isLastChange ? [] : ['--from', String(this.revisions[0].revision)];
    expect(await world.run(['restore', ...this.lost, ...from, '--yes', ...PLATFORM], this.emptyFolder)).toBe(0);
    await this.expectNoSecretPrinted();
    const { objects } = await world.state();
    for (const name of this.lost)
      expect({ name, is: contentOf(objects.get(name)) }).toEqual({
        name,
        is: contentOf(this.before.objects.get(name)),
      });
    // Whatever exists is changed in place.
    for (const [name, { metadata }] of present.objects)
      expect({ name, uid: objects.get(name)?.metadata.uid }).toEqual({ name, uid: metadata.uid });
    world.count('given back by restore');
  }

  async expectDeclaredContent() {
    const { objects } = await this.world.state();
    for (const [name, object] of this.before.objects) {
      if (object.type === 'helm.sh/release.v1' && this.lost.includes(name)) continue;
      const declared = (one: any) => ({ name, is: contentOf(one, setByHandIn(object)) });
      expect(declared(objects.get(name))).toEqual(declared(object));
    }
  }

  private async expectNoSecretPrinted() {
    const printed = this.world.transcript.join('\n');
    const values = [this.before, this.after, await this.world.state()].flatMap(secretValuesIn);
    expect(values.filter((value) => value !== '' && printed.includes(value))).toEqual([]);
  }
}
