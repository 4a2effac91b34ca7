// "helm template" has no flag for the revision's number or for the time. So Helm gets a copy of the chart that sets them.

import { unique } from '../../support/collections';
import { type ChartFile, type ChartFiles, plainFiles } from './chart-files';

/** What tells one revision's rendering from that of another with the same chart and values. */
export interface Stamp {
  /**
   * `.Release.Revision`.
   * @default 1
   */
  readonly number?: number;
  /**
   * What `now` gives, as 2024-05-06T07:08:09Z.
   * @default the real time
   */
  readonly time?: string;
  /**
   * Otherwise the fraction of the second differs from call to call, and a text that shows it counts as generated.
   * @default false
   */
  readonly isExact?: boolean;
}

/** For the rendering that a revision's digest is made of. Another would make a new revision of each chart that prints it. */
export const FIXED_TIME = '2025-11-22T11:22:33Z';

// Go's template syntax. Helm uses these patterns too, so they must suit both languages.
const COMMENT = String.raw`/\*[\s\S]*?\*/`;
const QUOTED = String.raw`"(?:[^"\\\n]|\\.)*"|\x60[^\x60]*\x60|'(?:[^'\\\n]|\\.)+'`;
const ACTION = String.raw`\{\{(?:-?\s*${COMMENT})?(?:${QUOTED}|[^}"'\x60])*\}\}`;
const TOKEN = String.raw`${COMMENT}|${QUOTED}|[$.]\w*|\w+|\s+|[\s\S]`;
const END_OF_OPERAND = String.raw`^[\s)|}]`;

/** Does to a text what `fixClockIn` does to a template's actions, but as Helm renders. */
const FIX_CLOCK = '(include "brownfield.fixClock"';
const NOW = '(toDate "2006-01-02T15:04:05Z07:00" (include "brownfield.now" 0))';
const REPLACEMENTS = new Map([
  ['now', NOW],
  ['ago', 'include "brownfield.ago"'],
]);

/** Helm 2 had `.Release.Time`. It is gone, and these functions take the present in its place. */
const DATE_OF_RELEASE = /^(?=.*\b(?:date|htmlDate|date_in_zone)(?:InZone)?\b).*\.Release\.Time\b/m;

/** Helm renders the deepest template first. */
const FIRST_TEMPLATE = `templates/${'z/'.repeat(32)}brownfield.yaml`;

export function readsClock(text: string): boolean {
  return calls(text, /\b(?:now|ago)\b/) || (text.includes('.Release.Time') && DATE_OF_RELEASE.test(text));
}

/** Whether an action calls a function whose name is one of these words. */
export function calls(text: string, names: RegExp): boolean {
  if (!text.includes('{{')) return false;
  // In a values file, the action may itself be quoted.
  const unescaped = text.replace(/\\[nrt]/g, ' ').replace(/\\"/g, '"');
  // A quoted action may be given to "tpl".
  const isCall = (token: string): boolean =>
    /^["`]/.test(token) ? calls(token.slice(1, -1), names) : /^\w/.test(token) && names.test(token);
  const hasCall = (spelling: string): boolean =>
    spelling.match(new RegExp(ACTION, 'g'))?.some((action) => names.test(action) && tokensOf(action).some(isCall)) ??
    false;
  return names.test(unescaped) && unique([unescaped, text]).some(hasCall);
}

/** The copy prints what the chart would, with the same line numbers in its errors. */
export function stamped({ isFolder, files }: ChartFiles, stamp: Stamp): ChartFiles {
  const root = isFolder ? '' : `${files[0]?.path.split('/')[0] ?? ''}/`;
  const hasReleaseTime = plainFiles(files).some(
    ({ bytes }) => bytes.includes('.Release.Time') && DATE_OF_RELEASE.test(bytes.toString('latin1')),
  );
  const first = { path: root + FIRST_TEMPLATE, bytes: Buffer.from(firstTemplate(stamp, hasReleaseTime)) };
  const own = stamp.time === undefined ? files : files.map((file) => withFixedClock(file, !isFolder));
  return { isFolder, files: [...own, first] };
}

function withFixedClock(file: ChartFile, isInArchive: boolean): ChartFile {
  if (file.files) return { ...file, files: file.files.map((inner) => withFixedClock(inner, true)) };
  const path = isInArchive ? file.path.replace(/^[^/]*\//, '') : file.path;
  if (!/^(charts\/[^/]+\/)*templates\//.test(path)) return file;
  const text = file.bytes.toString('latin1').replace(new RegExp(ACTION, 'g'), fixClockIn);
  return { ...file, bytes: Buffer.from(text, 'latin1') };
}

function fixClockIn(action: string): string {
  const tokens = tokensOf(action);
  const result = tokens.map((token) => REPLACEMENTS.get(token) ?? token);
  // Only as it renders is it known which texts are templates. Others may hold "now" for another program.
  for (const [index, token] of tokens.entries()) {
    const end = token === 'tpl' ? endOfOperand(tokens, index + 2) : 0;
    if (end <= index + 2) continue;
    result[index] = `tpl ${FIX_CLOCK}`;
    result[end - 1] = `${result[end - 1] ?? ''})`;
  }
  return result.join('');
}

function endOfOperand(tokens: readonly string[], start: number): number {
  let depth = 0;
  return tokens.findIndex((token, index) => {
    if (index < start) return false;
    if (depth === 0 && new RegExp(END_OF_OPERAND).test(token)) return true;
    depth += Number(token === '(') - Number(token === ')');
    return false;
  });
}

function tokensOf(action: string): string[] {
  return action.match(new RegExp(TOKEN, 'g')) ?? [];
}

/** It prints nothing. All charts share the one map `.Release`. */
function firstTemplate({ number = 1, time, isExact }: Stamp, hasReleaseTime: boolean): string {
  const revision = `{{- $_ := set .Release "Revision" ${number} -}}`;
  if (time === undefined) return revision;
  const replacements = [...REPLACEMENTS].flat().map((text) => JSON.stringify(text));
  return `${revision}
{{- ${hasReleaseTime ? `$_ := set .Release "Time" ${NOW}` : '""'} -}}
{{- define "brownfield.now" -}}
  ${time.slice(0, -1)}.${isExact ? '000000001' : '{{ randNumeric 8 }}1'}Z
{{- end -}}
{{- define "brownfield.ago" -}}
  {{- $then := ${NOW}.Unix -}}
  {{- if typeIs "time.Time" . }}{{ $then = .Unix }}{{ else if or (typeIs "int" .) (typeIs "int64" .) }}{{ $then = . }}{{ end -}}
  {{- duration (sub ${NOW}.Unix $then) -}}
{{- end -}}
{{- define "brownfield.fixClock" -}}
  {{- if regexMatch "now|ago|tpl" . -}}
    {{- $replacements := dict ${replacements.join(' ')} -}}
    {{- $actions := regexFindAll \`${ACTION}\` . -1 -}}
    {{- range $index, $text := regexSplit \`${ACTION}\` . -1 -}}
      {{- $text -}}
      {{- if lt $index (len $actions) -}}
        {{- $depth := -1 -}}
        {{- $previous := "" -}}
        {{- range regexFindAll \`${TOKEN}\` (index $actions $index) -1 -}}
          {{- if and (eq $depth 0) (regexMatch \`${END_OF_OPERAND}\` .) }}){{ $depth = -1 }}{{ end -}}
          {{- get $replacements . | default . -}}
          {{- if ge $depth 0 }}{{ $depth = add $depth (eq . "(" | int) (eq . ")" | int | mul -1) -}}
          {{- else if eq $previous "tpl" }}${FIX_CLOCK} {{ $depth = 0 }}{{ end -}}
          {{- $previous = . -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
  {{- else -}}
    {{- . -}}
  {{- end -}}
{{- end -}}`;
}
