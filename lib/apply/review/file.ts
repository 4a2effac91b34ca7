import { z } from 'zod';
import { formatPath } from '../../kubernetes/objects/field-path';
import { at, type FieldPath, isFields, isList, textAt } from '../../kubernetes/objects/object';
import { TARGETS } from '../../model/declaration';
import { REVIEW_VERSION } from '../../model/review';
import { BrownfieldError } from '../../support/errors';
import { LIMITS } from '../../support/limits';
import { listOf } from '../../support/text';
import { readTextFile } from '../../support/text-file';
import type { Expected } from './compare';

const SAVE = 'Save the plan with "brownfield plan --json > FILE", review it, and pass that file to --expect.';

const text = z.string().optional();
const REVIEW = z.object({
  version: z.literal(REVIEW_VERSION),
  platform: z.string(),
  platformId: text,
  clusterId: text,
  inventoryId: text,
  source: z.enum(['cluster', 'snapshot', 'assumed-empty']),
  target: z.enum(TARGETS),
  addons: z.array(z.string()).optional(),
  objects: z.array(
    z.object({
      key: z.string().includes('/'),
      action: z.string(),
      fingerprint: text,
      keys: z.array(z.string()).optional(),
      fields: z.array(z.object({ path: z.string(), from: text, fingerprint: text })).optional(),
      transient: z.boolean().optional(),
      time: text,
    }),
  ),
  outside: z.array(z.object({ addon: z.string(), fingerprint: z.string() })),
  resources: z.array(z.object({ address: z.string(), action: z.string(), fingerprint: z.string() })).optional(),
});

/**
 * Reads what `plan --json` printed.
 * @param entry The name of the fleet's cluster that is to be changed.
 */
export function readExpected(file: string, entry?: string): Expected {
  if (file.trim() === '') throw new BrownfieldError('--expect was given no file name.', SAVE);
  const refusal = (fault: string, remedy: string = SAVE): BrownfieldError =>
    new BrownfieldError(`${file} ${fault}.`, remedy);
  const plan = planIn(parse(readTextFile(file, LIMITS.snapshotBytes).trim(), refusal), entry, refusal);

  if (typeof at(plan, 'blocked') !== 'boolean' || !isList(at(plan, 'objects'))) throw refusal('is not a plan');
  if (at(plan, 'blocked'))
    throw refusal('holds a blocked plan, which cannot be applied', `Fix the errors in its "problems". ${SAVE}`);
  const saved = at(plan, 'review');
  if (saved === undefined) throw refusal('has no fingerprints: an older brownfield wrote it');
  if (Number(at(saved, 'version')) > REVIEW_VERSION)
    throw refusal('was written by a newer brownfield', 'Plan and apply with the same version.');
  const { data: review, error } = REVIEW.safeParse(saved);
  if (!review)
    throw refusal(`is damaged at ${formatPath(['review', ...((error.issues[0]?.path ?? []) as FieldPath)])}`);
  if (review.source === 'assumed-empty')
    throw refusal('was planned with --assume-empty, for no cluster', `Leave out --assume-empty. ${SAVE}`);
  return { file, review };
}

type Refusal = (fault: string, remedy?: string) => BrownfieldError;

function parse(content: string, refusal: Refusal): unknown {
  if (content === '') throw refusal('is empty', `The command that wrote it may have failed. ${SAVE}`);
  try {
    return JSON.parse(content);
  } catch {
    if (content.startsWith('{')) throw refusal('is not complete JSON: it was cut off, or has other text in it');
    if (/^\{$/m.test(content))
      throw refusal('has other text before its JSON', `Redirect standard output alone, without 2>&1. ${SAVE}`);
    throw refusal('is not JSON. A plan as text or Markdown cannot be compared');
  }
}

function planIn(document: unknown, entry: string | undefined, refusal: Refusal): unknown {
  const clusters = at(document, 'clusters');
  if (!isList(clusters)) return document;
  const names = listOf(
    clusters.map((one) => textAt(one, 'name') ?? '?'),
    5,
  );
  const [chosen, ...others] = clusters.filter((one) => entry === undefined || textAt(one, 'name') === entry);
  if (others.length > 0)
    throw refusal(
      `holds the plans of several clusters: ${names}`,
      "Apply the fleet's config, and name one with --only.",
    );
  if (!chosen) throw refusal(`has no plan for ${entry ?? 'any cluster'}${names && `, only for ${names}`}`);
  const plan = at(chosen, 'plan');
  if (!isFields(plan)) throw refusal(`says that planning failed for ${textAt(chosen, 'name') ?? 'its cluster'}`);
  return plan;
}
