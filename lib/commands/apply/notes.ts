import type { Run } from '../../apply/run';
import type { PlannedPlatform } from '../../render/flow';
import { BrownfieldError } from '../../support/errors';

/** The notes of each chart that gets a new revision. Like Helm, it renders them before the first write. */
export async function notesOfCharts({ rendered }: PlannedPlatform, { addons }: Run): Promise<string[]> {
  const texts: string[] = [];
  for (const { outcome, notes } of rendered.filter(({ outcome }) => addons?.includes(outcome.name) ?? true)) {
    for (const render of notes) {
      const text = await render().catch((cause: unknown) => {
        if (!BrownfieldError.is(cause)) throw cause;
        return `They cannot be shown. ${cause.message}`;
      });
      if (text !== '') texts.push(`\nNotes of ${outcome.name}:\n${text.replace(/^(?=.)/gm, '  ')}\n`);
    }
  }
  return texts;
}
