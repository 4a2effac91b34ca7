const MIB = 1024 * 1024;

/** Bounds on input, far above real use, so that a hostile or mistaken file is refused quickly. */
export const LIMITS = {
  yamlBytes: 32 * MIB,
  snapshotBytes: 128 * MIB,
  nesting: 200,
  /** Values that aliases and merge keys may add to one file. */
  aliasedValues: 1_000_000,
  objects: 20_000,
} as const;

export function formatMebibytes(bytes: number): string {
  return `${Math.ceil(bytes / MIB)} MiB`;
}
