import { defineAddon, readManifests, schemas, z } from '../../addon';

const options = z.strictObject({
  paths: z.array(z.string()).describe('YAML or JSON files, or folders of them.'),
  namespace: schemas.dnsLabel.default('default').describe('For objects that name none.'),
});

export const Manifests = defineAddon({
  contract: 1,
  name: 'manifests',
  description: 'Your own manifests, planned like any other addon.',
  options,
  render(context) {
    const { paths, namespace } = context.options;
    for (const path of paths) context.add(readManifests(context.resolvePath(path)), { namespace });
  },
});
