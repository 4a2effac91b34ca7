/** The numbers of `v1.33.6+k3s1` or `3.5`. Distributions' suffixes are not pre-releases, so they are ignored. */
export function parseVersion(text: string | undefined): number[] | undefined {
  return /^v?(\d+(?:\.\d+){0,2})/
    .exec(text ?? '')?.[1]
    ?.split('.')
    .map(Number);
}

/** Negative if `left` is older. Compares only the parts that both give, so 1.34.3 equals 1.34. */
export function compareVersions(left: string, right: string): number {
  const others = parseVersion(right) ?? [];
  const gaps = (parseVersion(left) ?? []).map((part, index) => part - (others[index] ?? part));
  return gaps.find((gap) => gap !== 0) ?? 0;
}
