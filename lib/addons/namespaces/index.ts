import { defineAddon, schemas, z } from '../../addon';

const options = z.strictObject({
  names: z.array(schemas.dnsLabel).describe('The namespaces.'),
  labels: schemas.labels.default({}).describe('Labels for each of them.'),
  annotations: schemas.annotations.default({}).describe('Annotations for those that we create or adopt.'),
});

export const Namespaces = defineAddon({
  contract: 1,
  name: 'namespaces',
  description: 'Namespaces: created, adopted or only labelled, and never deleted.',
  options,
  render(context) {
    const { names, labels, annotations } = context.options;
    context.add(
      names.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels, annotations } })),
    );
  },
});
