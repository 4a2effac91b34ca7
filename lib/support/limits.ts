const MIB = 1024 * 1024;

/** Bounds on input, far above real use, so that a hostile or mistaken file is refused quickly. */
export const LIMITS = {
  yamlBytes: 32 * MIB,
  snapshotBytes: 128 * MIB,
  /** One namespace's share of a revision, unpacked. */
  revisionBytes: 500 * MIB,
  /** Keys and values in one text. A value costs far more memory than the two characters that it may take. */
  nodes: 3_000_000,
  configNodes: 500_000,
  snapshotNodes: 12_000_000,
  pipeSeconds: 60,
  pipeWriterSeconds: 5,
  nesting: 200,
  /** Values that aliases and merge keys may add to one file. */
  aliasedValues: 1_000_000,
  objects: 20_000,
} as const;

export function formatMebibytes(bytes: number): string {
  return `${Math.ceil(bytes / MIB)} MiB`;
}
