import { secretsInText } from './classifier';
import { standsForCredential } from './text/names';
import { looksRandom } from './text/random';

// A chart shows where credentials go, with placeholders, examples and templates. These are told from real ones here.

/** The words that placeholders are made of. */
const FILLER =
  /pass(?:w(?:or)?d)?|secret|token|key|change(?:me|it)|fake|dummy|example|placeholder|test|foo|bar|x{3,}|root|admin|access|account|licen[cs]e|base64|encoded|client|cookie|your|my|id|[-_. ]/gi;
/** Such a value names a credential: a Secret, one of its keys, or a file. */
const NAME_OF_CREDENTIAL =
  /^(?:(?:[a-z]+[-_.])+(?:password|secret|token|key|id|tls)|(?:[A-Z]+_)+(?:PASSWORD|SECRET|TOKEN|KEY|ID)|[\w./-]+\.(?:json|ya?ml|pem|crt|key))$/;
/** A variable, a call or a template. */
const COMPUTED = /^\$(?!(?:2[abxy]|apr1|[156y]|argon2\w+)\$)|\$$|^\{\{|^[\w.]+[([]|^(?:None|nil|null)\b/;
/** In Markdown, to a page that needs no login. */
const LINK = /\]\(https?:[^\s)@?]*\)/g;

export function isPlaceholder(value: string): boolean {
  return value.replace(FILLER, '') === '' || NAME_OF_CREDENTIAL.test(value) || /^<[^<>]+>$/.test(value);
}

export function looksReal(value: string): boolean {
  return value.length >= 4 && !COMPUTED.test(value) && !isPlaceholder(value);
}

/** What nobody takes for an example: long, with a digit, and without a word that says what it is. */
export function looksGenerated(value: string): boolean {
  if (/^https?:\/\/[^@?]*$/.test(value) && !looksRandom(value)) return false;
  return /^(?!.*(?:passw|secret|token|example|fake|test|1234))(?=.*\d)\S{10,}$/i.test(value);
}

/** The secrets that a template has written out, in its text or in quotes within its actions. */
export function literalSecretsIn(template: string): ReturnType<typeof secretsInText> {
  const quoted: string[] = [];
  const text = template.replace(LINK, ']').replace(/\{\{[^]*?\}\}/g, (action) => {
    if (action.includes('`')) return action;
    for (const [, literal = ''] of action.matchAll(/"([^"\s%]{12,})"/g)) quoted.push(literal);
    return '$';
  });
  // A path, or a Secret's name, is still one with an action in its middle.
  return [text, ...quoted]
    .flatMap((part) => secretsInText(part, 'free'))
    .filter(
      ({ name, value }) =>
        !value.includes('$') || template.includes(value) || !standsForCredential(name, value.replaceAll('$', 'x')),
    );
}
