export interface ImportedFile {
  /** Within the addon's folder, with "/" between its parts. */
  readonly path: string;
  readonly content: string | Buffer;
  /** Only the user may read it, and Git ignores it. */
  readonly holdsSecrets?: boolean;
  /** Nothing is rendered from it, so a clone can do without it. */
  readonly isOptional?: boolean;
}
