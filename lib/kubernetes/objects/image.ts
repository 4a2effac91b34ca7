export interface Image {
  /** The host, if the reference names one. */
  readonly registry?: string;
  readonly repository: string;
  readonly tag?: string;
  readonly digest?: string;
}

export function parseImage(reference: string): Image {
  const [named = '', digest] = reference.split('@');
  const [first = '', ...rest] = named.split('/');
  const hasRegistry = rest.length > 0 && (/[.:]/.test(first) || first === 'localhost');
  const [repository = '', tag] = (hasRegistry ? rest.join('/') : named).split(':');
  return { registry: hasRegistry ? first : undefined, repository, tag, digest };
}
