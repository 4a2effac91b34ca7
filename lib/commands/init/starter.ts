export interface Starter {
  readonly files: Readonly<Record<string, string>>;
  /** The commands to run next. */
  readonly next: (hasOwnPackage: boolean) => readonly string[];
}
