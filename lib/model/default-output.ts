export const DEFAULT_OUTPUT = { yaml: 'dist', terraform: 'cdktf.out' } as const;
