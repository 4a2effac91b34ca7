import { isIP } from 'node:net';

/** Addresses of one family, both ends included. */
export interface Span {
  readonly bits: number;
  readonly first: bigint;
  readonly last: bigint;
}

interface Address {
  readonly bits: number;
  readonly value: bigint;
}

const FORMS = 'must be a CIDR such as 192.0.2.16/28, or a range such as 192.0.2.10-192.0.2.20';

/** The addresses of a CIDR or a range, or else what is wrong with it. */
export function parseSpan(text: string): Span | string {
  const [, base, prefix] = /^([^/]+)\/(0|[1-9]\d*)$/.exec(text) ?? [];
  if (base !== undefined) return parseCidr(base, Number(prefix));
  const ends = text.split(/ *- */).map(parseAddress);
  const [from, to] = ends;
  if (from && ends.length === 1) return `is a bare address; write ${text}/${from.bits}`;
  if (!from || !to || ends.length > 2) return FORMS;
  if (from.bits !== to.bits) return 'mixes IPv4 and IPv6';
  return from.value > to.value ? 'ends before it starts' : { bits: from.bits, first: from.value, last: to.value };
}

export function overlap(left: Span, right: Span): boolean {
  return left.bits === right.bits && left.first <= right.last && right.first <= left.last;
}

function parseCidr(base: string, prefix: number): Span | string {
  const address = parseAddress(base);
  if (!address) return FORMS;
  const { bits, value } = address;
  if (prefix > bits) return `has a prefix longer than ${bits}`;
  const size = 1n << BigInt(bits - prefix);
  // MetalLB would read 192.0.2.240/24 as the whole subnet, and hand out the router's address.
  if (value % size !== 0n) return `is not the start of its /${prefix}; give the network's first address, or a range`;
  return { bits, first: value, last: value + size - 1n };
}

function parseAddress(text: string): Address | undefined {
  const family = text.includes('%') ? 0 : isIP(text);
  if (family === 0) return undefined;
  if (family === 4) return { bits: 32, value: text.split('.').reduce((sum, octet) => (sum << 8n) + BigInt(octet), 0n) };
  // URL rewrites an embedded IPv4 address as two groups, which leaves only "::" to expand.
  const halves = new URL(`http://[${text}]`).hostname.slice(1, -1).split('::');
  const [head = [], tail = []] = halves.map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return { bits: 128, value: groups.reduce((sum, group) => (sum << 16n) + BigInt(`0x${group}`), 0n) };
}
