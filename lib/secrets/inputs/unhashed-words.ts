import { at, forEachChild, textAt } from '../../kubernetes/objects/object';
import { isCredentialArgument } from '../text/commands';
import { isPlainWord } from '../text/known';
import { credentialsInText } from '../text/shapes';

// Digests and chart revisions in clusters were computed by these rules. Any change, even for the better, runs hooks.
// That is why they stand apart from those of `credentials.ts`, which may improve.

const SENSITIVE =
  /passw|pwd|passphrase|passcode|secret|token|credential|private|dsn|auth(?!or)|authorization(?!\.k8s)|(?<!by|com|sur|tres|over|under|(?:proxy|cgi|grpc|uwsgi).)pass(?![a-z]|.through)|(?<![a-z])(?:pw|pswd?|creds?|psk)(?![a-z])|(?:api|access|account|admin|app|client|crypt(?:ion|o)?|hmac|licen[cs]e|master|session|shared|signing|ssh).?key|conn(?:ection)?.?str|:\/\/[^/\s]*@/i;
const SENSITIVE_END =
  /(?<!PUBLIC|PARTITION|SORT|CACHE|ROUTING|PRIMARY|LABEL|TOPOLOGY)_KEY$|_(?:PIN|PAT|JWT|COOKIE)$|[a-z](?:Pw|Pin|Creds?|Salt)$|(?:^|[_.-])(?:salt|SALT|pepper|PEPPER)$|(?:webhook_?[uU]rl|WEBHOOK(?:_URL)?)$/;
const SETTING =
  /(?:[_.-](?:name|file|path)|secretname|existingsecret|(?:^|[_.-])(?:enabled?|mode|type|methods?|ttl|timeout|expiry|endpoint)|(?:token|auth)[_.-]?url)$/i;
const NAMES =
  /^(?:name|namespace|kind|apiVersion|labels|matchLabels|selector|secretName|imagePullSecrets|serviceAccountToken)$|Ref$/;
const HEADING = /auth(?:entication|orization|[nz]|2)?$|\//i;

/** The texts of a document that digests leave out even if they are ordinary words, for the names that they have. */
export function unhashedWordsIn(document: unknown): Set<string> {
  const words = new Set<string>();
  const visit = (value: unknown, isNamed: boolean, isBelow: boolean): void => {
    if (typeof value === 'string' || typeof value === 'number') {
      const text = String(value);
      for (const word of isNamed || (isBelow && !isPlainWord(text)) ? [text] : credentialsInText(text)) words.add(word);
    }
    forEachChild(value, (child, step) => {
      if (typeof step === 'number') {
        visit(child, isNamed || followsFlag(value, step), isBelow);
      } else if (!NAMES.test(step)) {
        const label = textAt(value, 'name') ?? textAt(value, 'key') ?? '';
        const isContent = /^(?:values?|default|data|content)$/.test(step) && (isNamed || isCredential(label));
        const isHeading = typeof child === 'object' && HEADING.test(step);
        visit(child, isContent || (!isHeading && isCredential(step)), isNamed || isBelow);
      } else if (typeof child !== 'object') {
        visit(child, false, false);
      }
    });
  };
  visit(document, false, false);
  return words;
}

function isCredential(name: string): boolean {
  return (SENSITIVE.test(name) || SENSITIVE_END.test(name)) && !SETTING.test(name);
}

function followsFlag(list: unknown, index: number): boolean {
  const flag = String(at(list, index - 1));
  return /^--[\w.-]+$/.test(flag) ? isCredential(flag) : isCredentialArgument(list, index);
}
