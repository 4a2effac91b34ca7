import type { ImportedFile } from './imported-file';
import type { ImportProject } from './project';

/** The option by which an entry names those files of a chart or a folder that it needs and Git does not have. */
export function privateFilesOption(
  project: Pick<ImportProject, 'pathIn'>,
  addon: string,
  files: readonly ImportedFile[],
): { readonly privateFiles?: string[] } {
  const hidden = files.filter(({ holdsSecrets }) => holdsSecrets);
  const privateFiles = hidden.flatMap(({ path, isOptional }) => (isOptional ? [] : project.pathIn(addon, path)));
  // Without the option, the .gitignore would be taken for the list.
  return hidden.length > 0 ? { privateFiles } : {};
}
