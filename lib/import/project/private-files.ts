import type { ImportedFile } from './imported-file';
import type { ImportProject } from './project';

/** The option by which an entry names those files of a chart or a folder that Git does not have. */
export function privateFilesOption(
  project: Pick<ImportProject, 'pathIn'>,
  addon: string,
  files: readonly ImportedFile[],
): { readonly privateFiles?: string[] } {
  const privateFiles = files.flatMap(({ path, holdsSecrets }) => (holdsSecrets ? project.pathIn(addon, path) : []));
  return privateFiles.length > 0 ? { privateFiles } : {};
}
