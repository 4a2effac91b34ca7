import * as z from 'zod';
import type { StoredSurvey } from '../snapshot/migrate';

/** For the survey in a snapshot file. */
export function surveySchema(): z.ZodType<StoredSurvey> {
  const texts = z.array(z.string());
  const ties = z.object({
    key: z.string(),
    uid: z.string().optional(),
    owners: z.array(z.object({ kind: z.string(), name: z.string(), uid: z.string() })).optional(),
    uses: texts.optional(),
    addedKeys: z.array(z.object({ manager: z.string(), keys: texts })).optional(),
    controls: texts.optional(),
    instance: z.string().optional(),
    isMadeByController: z.boolean().optional(),
    isBeingDeleted: z.boolean().optional(),
  });
  const owner = z.object({
    kind: z.string(),
    uid: z.string(),
    isController: z.boolean().optional(),
    isSetByItsOperator: z.boolean().optional(),
  });
  const owned = z.object({
    key: z.string(),
    uid: z.string(),
    owners: z.array(owner),
    managers: texts,
    linkedBy: texts,
  });
  return z.object({
    read: z.record(z.string(), z.union([z.literal('everywhere'), texts])),
    unread: z.record(z.string(), z.string()),
    ties: z.array(ties),
    owned: z.object({ found: z.array(owned), unread: texts }).optional(),
  });
}
