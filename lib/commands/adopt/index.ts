import { connectOptions, type RunContext } from '../../apply/context';
import type { OnExisting } from '../../model/declaration';
import { adoptDirectory, type DirectoryOptions, type DirectoryReport } from '../../terraform/adopt/directory';

export interface AdoptRequest extends Pick<DirectoryOptions, 'variables' | 'variableFiles' | 'check'> {
  /** Reads no cluster: Terraform decides while it plans, so the files suit any. */
  readonly portable?: boolean;
  readonly onExisting?: OnExisting;
  /** Objects to use as they are, each as Kind/name or Kind/namespace/name. */
  readonly reuse?: readonly string[];
  /** Objects to take over. */
  readonly adopt?: readonly string[];
}

/** Makes a Terraform root module import or reuse what exists. It only adds files. */
export async function adopt(directory: string, request: AdoptRequest, context: RunContext): Promise<DirectoryReport> {
  const { variables, variableFiles, check } = request;
  if (request.portable) {
    const { adoptDirectoryPortably } = await import('../../terraform/adopt/portable/directory.js');
    return adoptDirectoryPortably(directory, check);
  }
  const rules = (['adopt', 'reuse'] as const).flatMap((onExisting) =>
    (request[onExisting] ?? []).map((object) => [object, { onExisting }] as const),
  );
  return adoptDirectory(directory, {
    ...connectOptions(context),
    signal: context.signal,
    variables,
    variableFiles,
    check,
    onExisting: request.onExisting,
    objects: Object.fromEntries(rules),
  });
}
