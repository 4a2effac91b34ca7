// A load balancer, a login page or a broken connection can answer in the API server's place. Nothing that they say is
// news of the cluster, least of all that something is absent.

import { at, isFields, isList, listAt, textAt } from '../../kubernetes/objects/object';

/** What a URL path asks for. */
export interface Address {
  /** Undefined for `/version`, `/api` and `/apis`. */
  readonly apiVersion?: string;
  readonly plural?: string;
  readonly name?: string;
}

export function addressOf(path: string): Address {
  const [root, ...parts] = path.split('/').slice(1).map(decodeURIComponent);
  const apiVersion = parts.splice(0, root === 'apis' ? 2 : 1).join('/') || undefined;
  const [plural, name] = parts.length > 2 ? parts.slice(2) : parts;
  return { apiVersion, plural, name };
}

export function parseBody(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Whether the body of a successful reply is what the API server would send for this request. */
export function isWhatWasAsked(method: string, path: string, body: unknown): boolean {
  const { apiVersion, plural, name } = addressOf(path);
  if (path === '/version') return textAt(body, 'gitVersion') !== undefined;
  if (apiVersion === undefined) {
    const groups = [...listAt(body, 'items'), ...listAt(body, 'groups')];
    return [body, ...groups].some((one) => listAt(one, 'versions').length > 0);
  }
  if (plural === undefined) return hasList(body, 'resources');
  // A review is not stored, and has no name.
  if (method === 'POST') return nameOf(body) !== undefined || isFields(at(body, 'status', 'userInfo'));
  if (name !== undefined) return nameOf(body) === name || (method === 'DELETE' && at(body, 'status') === 'Success');
  return (
    isFields(at(body, 'metadata')) &&
    hasList(body, 'items') &&
    listAt(body, 'items').every((item) => nameOf(item) !== undefined)
  );
}

/** Whether a refusal is the API server's own. Its NotFound names what is missing, unless the whole kind is. */
export function isOwnRefusal(method: string, path: string, status: number, body: unknown): boolean {
  if (status < 400 || at(body, 'kind') !== 'Status') return false;
  if (status !== 404) return true;
  const missing = textAt(body, 'details', 'name');
  if (missing === undefined) return false;
  // A write can also lack its namespace, or the role that it binds.
  if (method !== 'GET' && method !== 'DELETE') return true;
  const { apiVersion, plural, name } = addressOf(path);
  // An aggregated API may call its kinds what it likes.
  return missing === name && (apiVersion !== 'v1' || textAt(body, 'details', 'kind') === plural);
}

/** Whether the same read may well succeed in a moment. */
export function isPassing(status: number, body: unknown): boolean {
  if (status === 500) return /etcdserver: |rpc error: /.test(textAt(body, 'message') ?? '');
  return [429, 502, 503, 504].includes(status);
}

/** The texts of `Warning` headers, which have the form `299 - "text"`. */
export function warningsIn(header: string = ''): string[] {
  // Node reads a header as Latin-1.
  const matches = Buffer.from(header, 'latin1')
    .toString()
    .matchAll(/\b299 \S+ "((?:[^"\\]|\\.)*)"/g);
  return [...matches].map(([, text = '']) => text.replace(/\\(.)/g, '$1'));
}

/** Go writes an empty list as null. */
function hasList(body: unknown, field: string): boolean {
  return isFields(body) && (body[field] === null || isList(body[field]));
}

function nameOf(object: unknown): string | undefined {
  return textAt(object, 'metadata', 'name');
}
