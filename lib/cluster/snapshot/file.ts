import { z } from 'zod';
import { formatPath } from '../../kubernetes/objects/field-path';
import { at, type FieldPath, fieldsAt, listAt, textAt } from '../../kubernetes/objects/object';
import { outlineOf } from '../../kubernetes/yaml/json';
import { tooManyNodes } from '../../kubernetes/yaml/read';
import { FAULT_KINDS } from '../../model/crd-verdict';
import { type Snapshot, SNAPSHOT_KIND, SNAPSHOT_VERSION } from '../../model/snapshot';
import { BrownfieldError, messageOf } from '../../support/errors';
import { LIMITS } from '../../support/limits';
import { lineAt, readTextFile } from '../../support/text-file';
import { surveySchema } from '../dependants/survey-schema';
import type { StoredSnapshot } from './migrate';

const TAKE_AGAIN = 'Take a new snapshot with: brownfield inspect -o FILE';

function snapshotSchema(): z.ZodType<StoredSnapshot> {
  const text = z.string().optional();
  const flag = z.boolean().optional();
  const textMap = z.record(z.string(), z.string());
  const fields = z.record(z.string(), z.unknown());
  const metadata = z.looseObject({
    name: z.string(),
    namespace: text,
    labels: textMap.optional(),
    annotations: textMap.optional(),
    uid: text,
    resourceVersion: text,
    generation: z.number().optional(),
    deletionTimestamp: text,
    writers: z
      .array(
        z.object({
          manager: z.string(),
          time: text,
          content: flag,
          marked: flag,
          alone: fields.optional(),
          labels: z.array(z.string()).optional(),
        }),
      )
      .optional(),
    fieldSets: z
      .array(z.object({ manager: z.string(), applied: flag, apiVersion: text, subresource: text, fields }))
      .optional(),
    lastApplied: fields.optional(),
    withheld: flag,
    digestOmits: z.array(z.array(z.union([z.string(), z.number()]))).optional(),
  });
  const fault = z.object({ kind: z.enum(FAULT_KINDS), path: z.string(), why: z.string(), mayBeDefault: flag });
  const affected = z.array(z.object({ key: z.string(), faults: z.array(fault) }));
  return z.object({
    kind: z.literal(SNAPSHOT_KIND),
    version: z.literal([1, SNAPSHOT_VERSION]),
    cluster: z.object({ id: text, version: text, distribution: text }),
    assumed: flag,
    served: z.record(
      z.string(),
      z.object({ plural: z.string(), namespaced: z.boolean(), versions: z.array(z.string()) }),
    ),
    read: z.record(z.string(), z.union([z.literal('everywhere'), z.array(z.string())])),
    unread: textMap,
    helmReleases: z.array(z.object({ namespace: z.string(), name: z.string() })),
    crdVerdicts: z
      .record(z.string(), z.object({ change: z.string(), checked: z.number(), affected, unread: text }))
      .optional(),
    survey: surveySchema().optional(),
    objects: z.array(z.looseObject({ apiVersion: z.string(), kind: z.string(), metadata })),
  });
}

let schema: z.ZodType<StoredSnapshot> | undefined;

/** Reads a file that `brownfield inspect` wrote. */
export function readSnapshot(file: string): Snapshot {
  const value = parseJson(readTextFile(file, LIMITS.snapshotBytes), file);
  if (at(value, 'kind') !== SNAPSHOT_KIND) throw notSnapshot(file, textAt(value, 'apiVersion') !== undefined);
  const version = at(value, 'version');
  if (typeof version === 'number' && version > SNAPSHOT_VERSION) {
    throw new BrownfieldError(
      `${file} is a version ${version} snapshot, and this brownfield reads up to version ${SNAPSHOT_VERSION}.`,
      'Upgrade brownfield.',
    );
  }
  // zod would describe every fault, and a file can have millions.
  const objects = listAt(value, 'objects');
  const firstBroken = objects.findIndex((object) => textAt(object, 'metadata', 'name') === undefined);
  const checked = firstBroken < 0 ? value : { ...fieldsAt(value), objects: objects.slice(0, firstBroken + 1) };
  const [issue] = (schema ??= snapshotSchema()).safeParse(checked).error?.issues ?? [];
  if (issue) {
    throw new BrownfieldError(
      `${file} is corrupt at ${formatPath(issue.path as FieldPath)}: ${issue.message}.`,
      TAKE_AGAIN,
    );
  }
  return value as Snapshot;
}

function notSnapshot(file: string, isKubernetes: boolean): BrownfieldError {
  const what = isKubernetes
    ? 'holds Kubernetes objects, as "kubectl get" prints them. That is not a snapshot, which must also record what the cluster lacks'
    : 'is not a brownfield snapshot';
  return new BrownfieldError(`${file} ${what}.`, TAKE_AGAIN);
}

function parseJson(text: string, file: string): unknown {
  if (!text.trimStart().startsWith('{')) throw notSnapshot(file, /^apiVersion:/m.test(text));
  const { tooDeepAt, nodeCount } = outlineOf(text);
  if (nodeCount > LIMITS.snapshotNodes) throw tooManyNodes(file, LIMITS.snapshotNodes);
  if (tooDeepAt !== undefined) {
    const fault = `${file}:${lineAt(text, tooDeepAt)}: nesting is deeper than the limit of ${LIMITS.nesting} levels.`;
    throw new BrownfieldError(fault, TAKE_AGAIN);
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const isCutShort = messageOf(error).includes('end of JSON') || Number(position) >= text.trimEnd().length;
    const line = position === undefined && !isCutShort ? '' : `:${lineAt(text, Number(position ?? text.length))}`;
    throw BrownfieldError.at(
      `${file}${line}`,
      `the snapshot is ${isCutShort ? 'truncated' : 'not valid JSON'}.`,
      TAKE_AGAIN,
    );
  }
}
