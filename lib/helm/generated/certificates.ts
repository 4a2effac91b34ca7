import { createPrivateKey, X509Certificate } from 'node:crypto';

/** Whether the first PEM text is a certificate, and the second its key or the authority that signed it. */
export function belongsTo(certificate: string, other: string): boolean {
  if (certificate === other || !isCertificate(certificate)) return false;
  try {
    const parsed = new X509Certificate(certificate);
    return isCertificate(other)
      ? parsed.verify(new X509Certificate(other).publicKey)
      : parsed.checkPrivateKey(createPrivateKey(other));
  } catch {
    return false;
  }
}

export function isCertificate(pem: string): boolean {
  return pem.startsWith('-----BEGIN CERTIFICATE-----');
}

/** Certificates and keys that work only with one another. */
export interface Family {
  readonly members: readonly string[];
  /** Each certificate, with its key or its authority. */
  readonly ties: readonly (readonly [string, string])[];
}

/** @param pems By any names, which the families then use. */
export function familiesOf(pems: ReadonlyMap<string, string>): Family[] {
  const ties = [...pems].flatMap(([one, pem]) =>
    [...pems].filter(([, other]) => belongsTo(pem, other)).map(([other]) => [one, other] as const),
  );
  const families: Family[] = [];
  for (const [first] of ties) {
    if (families.some(({ members }) => members.includes(first))) continue;
    const members = new Set([first]);
    for (const member of members)
      for (const tie of ties) if (tie.includes(member)) tie.forEach((one) => members.add(one));
    families.push({ members: [...members], ties: ties.filter(([one]) => members.has(one)) });
  }
  return families;
}
