import { allTogether, defineAddon, readManifestSource, requirePrivateFiles, schemas, z } from '../../addon';

const options = z
  .strictObject({
    paths: z.array(z.string()).default([]).describe('YAML or JSON files, folders of them, or kustomize folders.'),
    privateFiles: z
      .array(z.string())
      .optional()
      .describe('The files within paths that Git does not have. One that is missing or blank is an error.'),
    urls: z.array(schemas.pin).default([]).describe('Files on the web, each with its sha256.'),
    namespace: schemas.dnsLabel.default('default').describe('The namespace for objects that name none.'),
  })
  .refine(({ paths, urls }) => paths.length + urls.length > 0, 'give "paths" or "urls".');

export const Manifests = defineAddon({
  contract: 1,
  isBuiltIn: true,
  name: 'manifests',
  description: 'Your own manifests, planned like any other addon.',
  options,
  manifestPaths: ({ paths }) => paths,
  async render(context) {
    const { paths, urls, namespace, privateFiles } = context.options;
    const resolve = (path: string): string => context.resolvePath(path);
    requirePrivateFiles(privateFiles?.map(resolve), paths.map(resolve));
    const read = await allTogether(paths.map((path) => readManifestSource(resolve(path))));
    context.add(
      read.flatMap(({ objects }) => objects),
      { namespace },
    );
    const emptyFiles = read.flatMap(({ empty }) => empty);
    context.noteEmptyFiles(emptyFiles);
    for (const file of emptyFiles) context.warn('empty-source', `${file} is empty.`, 'Restore it, or remove it.');
    for (const pin of urls) context.add(await context.fetchManifests(pin), { namespace });
  },
});
