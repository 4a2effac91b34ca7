import { z } from 'zod';
import { formatPath } from '../kubernetes/objects/field-path';
import { DNS_LABEL, DNS_SUBDOMAIN, LABEL_KEY, LABEL_VALUE, type NameRule } from '../kubernetes/objects/names';
import { at, type FieldPath, withValueAt } from '../kubernetes/objects/object';
import { QUANTITY } from '../kubernetes/objects/quantity';
import { hasReference, isReference } from '../kubernetes/objects/reference';
import { credentialsIn, isSecret } from '../secrets/classifier';
import { registerSecrets } from '../secrets/text/known';
import { redactText } from '../secrets/text/mask';
import { holdsCredential } from '../secrets/text/names';
import { MASK } from '../secrets/text/shapes';
import { pinSchema } from '../sources/pinned';
import { BrownfieldError } from '../support/errors';
import { suggest } from '../support/text';
import { withTokensAsReferences } from './tokens';

export interface OptionFault {
  readonly path: FieldPath;
  readonly message: string;
}

/** Options that a schema refused. The config loader turns each path into a line of the file. */
export class OptionsError extends BrownfieldError {
  static isOptionsError(value: unknown): value is OptionsError {
    return BrownfieldError.is(value) && 'faults' in value;
  }

  readonly faults: readonly OptionFault[];

  constructor(subject: string, faults: readonly OptionFault[], remedy: string) {
    super(
      faults.map(({ path, message }) => `${subject}: ${path.length > 0 ? `${formatPath(path)}: ` : ''}${message}`),
      remedy,
    );
    this.faults = faults.map(({ path, message }) => ({ path, message: redactText(message) }));
  }
}

export function parseOptions<Schema extends z.ZodType>(
  schema: Schema,
  given: unknown,
  subject: string,
  remedy: string,
): z.output<Schema> {
  const value = withTokensAsReferences(given, subject);
  registerSecrets(credentialsIn(value));
  const result = schema.safeParse(value, { error: explain });
  if (result.success) return result.data;
  const faults = result.error.issues.flatMap((issue) => faultsOf(issue, []));
  const passed = faults.filter(({ message }) => message === PASSED_ON).map(({ path }) => path);
  if (passed.length > 0) {
    // The other options are parsed with a 1 in each of these places.
    const rest = passed.reduce((options, path) => withValueAt(options, path, 1), value);
    const parsed = parseOptions(schema, rest, subject, remedy);
    return passed.reduce((options, path) => withValueAt(options, path, at(value, ...path)), parsed);
  }
  throw new OptionsError(
    subject,
    faults
      .slice(0, MOST_FAULTS)
      .map((fault) =>
        isUnknown(at(value, ...fault.path)) || fault.path.some(isUnknown)
          ? { path: fault.path.filter((step) => !isUnknown(step)), message: NEEDED_TO_PLAN }
          : fault,
      ),
    faults.length > MOST_FAULTS ? `These are the first ${MOST_FAULTS} of ${faults.length} faults. ${remedy}` : remedy,
  );
}

/** What a schema refuses in a value that is no option, and so holds no token. */
export function faultsIn(schema: z.ZodType, value: unknown): OptionFault[] {
  // To compile a schema that runs once or twice costs more than it saves.
  const { error } = schema.safeParse(value, { error: explain, jitless: true });
  return error?.issues.flatMap((issue) => faultsOf(issue, [])) ?? [];
}

const MOST_FAULTS = 100;

/** The fault of a reference in a place where the addon only copies the value, which is therefore none. */
const PASSED_ON = 'is left to Terraform.';
const NEEDED_TO_PLAN =
  'the plan must know this, so it cannot be a cdktf token or a Terraform reference. Give a plain value, or set the field that it ends up in with "patches".';

function isUnknown(value: unknown): boolean {
  return typeof value === 'string' && hasReference(value);
}

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map',
  record: 'a map',
};

/** By an issue's `keys`: those that its map may have. A finished issue no longer has its schema. */
const knownKeys = new WeakMap<readonly string[], readonly string[]>();

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'unrecognized_keys':
      knownKeys.set(issue.keys, Object.keys((issue.inst as z.ZodObject | undefined)?.shape ?? {}));
      return undefined;
    case 'invalid_value':
      return `${quoted(issue)} is not allowed. ${suggest(String(issue.input), issue.values.map(String))}`;
    case 'invalid_type': {
      if (issue.input === undefined) return 'this is required.';
      const needsQuotes = issue.expected === 'string' && ['number', 'boolean'].includes(typeof issue.input);
      return `expected ${TYPE_NAMES[issue.expected] ?? issue.expected}.${needsQuotes ? ' Put the value in quotes.' : ''}`;
    }
    default:
      return undefined;
  }
}

/** The refused value, unless it may be a credential. A map or a list may hold one anywhere. */
function quoted({ input, path = [] }: Pick<z.core.$ZodRawIssue, 'input' | 'path'>): string {
  if (typeof input === 'object' && input !== null) return Array.isArray(input) ? 'a list' : 'a map';
  const isCredential =
    holdsCredential(String(path.at(-1) ?? '')) || (typeof input === 'string' && isSecret(input, 'free'));
  return isCredential ? MASK : JSON.stringify(input);
}

function faultsOf(issue: z.core.$ZodIssue, parent: FieldPath): OptionFault[] {
  const path = [...parent, ...(issue.path as FieldPath)];
  if (issue.code === 'unrecognized_keys') {
    const known = knownKeys.get(issue.keys);
    // A schema with a message of its own is not explained.
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: known ? `unknown key. ${suggest(key, known)}` : issue.message,
    }));
  }
  if (issue.code === 'invalid_key') return issue.issues.flatMap((inner) => faultsOf(inner, path));
  if (issue.code === 'invalid_union' && issue.errors.length > 0) {
    // The alternative of the right type says most about what the user meant.
    const fits = issue.errors.find(
      (inner) => !inner.some((one) => one.code === 'invalid_type' && one.path.length === 0),
    );
    if (fits) return fits.flatMap((inner) => faultsOf(inner, path));
    const expected = issue.errors.flat().map((inner) => TYPE_NAMES[String(at(inner, 'expected'))] ?? 'something else');
    return [{ path, message: `expected ${expected.join(' or ')}.` }];
  }
  return [{ path, message: issue.message }];
}

function named({ pattern, rule }: NameRule): z.ZodString {
  return z.string().regex(pattern, { error: (issue) => `${quoted(issue)} must be ${rule}.` });
}

const quantity = z.union([
  z.number().transform(String),
  z.string().regex(QUANTITY, {
    error: ({ input }) => (isReference(input) ? PASSED_ON : 'expected a quantity, such as 500m or 2Gi.'),
  }),
]);
const quantities = z.record(z.string(), quantity);
const labelValue = z
  .string()
  .refine((text) => LABEL_VALUE.pattern.test(text) || hasReference(text), `must be ${LABEL_VALUE.rule}.`);

/** Schemas for the options that many addons share. */
export const schemas = {
  /** A namespace's name, or any other RFC 1123 label. */
  dnsLabel: named(DNS_LABEL),
  /** The name of most objects. */
  objectName: named(DNS_SUBDOMAIN),
  labels: z.record(named(LABEL_KEY), labelValue),
  annotations: z.record(named(LABEL_KEY), z.string()),
  port: z.int().min(1, 'a port is from 1 to 65535.').max(65535, 'a port is from 1 to 65535.'),
  /** For a whole number that the addon only copies into an object: Terraform may supply it. */
  copiedInt: z.int({ error: ({ input }) => (isReference(input) ? PASSED_ON : undefined) }),
  /** A URL and its sha256. */
  pin: pinSchema,
  quantity,
  quantities,
  /** A container's requests and limits. */
  resources: z.strictObject({ requests: quantities.optional(), limits: quantities.optional() }),
  /** The options of an addon that is built on a Helm chart. */
  chart: {
    source: z.union([z.string().min(1, 'expected a path or a name.'), pinSchema]),
    version: z.string().regex(/^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/, 'expected an exact version, such as 1.2.3.'),
    values: z.record(z.string(), z.json()).default({}).describe("The chart's values. They win over valueFiles."),
    valueFiles: z.array(z.string()).default([]).describe('Files of values. A later one wins.'),
  },
} as const;
