import { type ChartFile, plainFiles } from './chart-files';
import { calls, readsClock } from './stamp';

/** What a chart may use. A wrong yes costs only time, so each test errs that way. */
export interface Features {
  readonly looksUp: boolean;
  readonly knowsUpgrades: boolean;
  readonly knowsApis: boolean;
  readonly knowsVersion: boolean;
  readonly knowsRevision: boolean;
  readonly knowsTime: boolean;
  /** Two renders under the same conditions may differ. */
  readonly mayVary: boolean;
}

/** The functions of Sprig that draw from a random source, and Helm's that asks a name server. */
const RANDOM =
  /rand(?:Alpha|Ascii|Numeric|Int|Bytes)|uuidv4|shuffle|gen(?:PrivateKey|CA|SelfSignedCert|SignedCert)|bcrypt|htpasswd|encryptAES|getHostByName/;
/** Go prints where in memory something is. */
const ADDRESS = /%[#+]?p(?![a-z])/i;
/** The first two follow a map's random order. The others take the present for what is no date. */
const UNSTEADY = /\b(?:keys|values|date|date_in_zone|dateInZone|htmlDate|htmlDateInZone|durationRound)\b/;

/** @param values Each text in the user's values. Through `tpl`, those and any file may be templates too. */
export function featuresOf(files: readonly ChartFile[], values: readonly string[]): Features {
  const texts = [...plainFiles(files).flatMap(textOf), ...values];
  const mentions = (word: RegExp): boolean => texts.some((text) => word.test(text));
  // Such as "toYaml .Release", or "$release := .Release".
  const passesRelease = mentions(/(?:\.Release|["`]Release\\?["`])(?![.\w])/);
  const looksUp = mentions(/(?:\b|\\[nrt])lookup\b/);
  const knowsTime = texts.some(readsClock);
  return {
    looksUp,
    knowsUpgrades: mentions(/Is(Upgrade|Install)/) || passesRelease,
    knowsApis: mentions(/[."`]Capabilities\b(?!\.(?:Kube|Helm)Version)/),
    knowsVersion: mentions(/KubeVersion/),
    knowsRevision: mentions(/[."`]Revision\b/) || passesRelease,
    knowsTime,
    mayVary:
      looksUp || knowsTime || mentions(RANDOM) || mentions(ADDRESS) || texts.some((text) => calls(text, UNSTEADY)),
  };
}

/** Manuals and CRDs use all of these words, and are templates only if they have an action. */
function textOf({ path, bytes }: ChartFile): string[] {
  const isProse = /\.md$|(^|\/)crds\//i.test(path);
  return isProse && !bytes.includes('{{') ? [] : [bytes.toString('latin1')];
}
