import { type ChartFile, plainFiles } from './chart-files';
import { readsClock } from './stamp';

/** What a chart may use. A wrong yes costs only time, so each test errs that way. */
export interface Features {
  readonly looksUp: boolean;
  readonly knowsUpgrades: boolean;
  readonly knowsApis: boolean;
  readonly knowsVersion: boolean;
  readonly knowsRevision: boolean;
  readonly knowsTime: boolean;
}

/** @param values Each text in the user's values. Through `tpl`, those and any file may be templates too. */
export function featuresOf(files: readonly ChartFile[], values: readonly string[]): Features {
  const texts = [...plainFiles(files).flatMap(textOf), ...values];
  const mentions = (word: RegExp): boolean => texts.some((text) => word.test(text));
  // Such as "toYaml .Release", or "$release := .Release".
  const passesRelease = mentions(/(?:\.Release|["`]Release\\?["`])(?![.\w])/);
  return {
    looksUp: mentions(/(?:\b|\\[nrt])lookup\b/),
    knowsUpgrades: mentions(/Is(Upgrade|Install)/) || passesRelease,
    knowsApis: mentions(/[."`]Capabilities\b(?!\.(?:Kube|Helm)Version)/),
    knowsVersion: mentions(/KubeVersion/),
    knowsRevision: mentions(/[."`]Revision\b/) || passesRelease,
    knowsTime: texts.some(readsClock),
  };
}

/** Manuals and CRDs use all of these words, and are templates only if they have an action. */
function textOf({ path, bytes }: ChartFile): string[] {
  const isProse = /\.md$|(^|\/)crds\//i.test(path);
  return isProse && !bytes.includes('{{') ? [] : [bytes.toString('latin1')];
}
