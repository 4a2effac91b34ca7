import { withCluster } from './support/control-plane';
import { Project } from './support/project';
import { describeWithShared } from './support/shared';
import { witness } from './support/witness';

const traefik = (crds: string) => [{ use: 'traefik', with: { crds } }];

describeWithShared("Traefik's official CRDs", () => {
  test(
    'replace the built-in ones only once that prunes nothing, and reach a fixed point under Terraform',
    () =>
      withCluster({}, async (cluster) => {
        const project = new Project(cluster, { name: 'edge', addons: traefik('built-in') });
        // CRDs are all in one stack.
        await project.synthTerraform();
        await project.applyTerraform(['retained']);
        await cluster.create({
          apiVersion: 'traefik.io/v1alpha1',
          kind: 'Middleware',
          metadata: { name: 'strip', namespace: 'default' },
          spec: { stripPrefix: { prefixes: ['/shop'], note: 'kept by the built-in CRD' } },
        });

        project.declare(traefik('official'));
        const blocked = await project.plan('--target', 'terraform');
        expect(blocked.status).toBe(2);
        expect(blocked.problems.filter(({ severity }) => severity === 'error')).toMatchObject([
          { code: 'crd-would-prune', message: expect.stringContaining('default/strip (spec.stripPrefix.note)') },
        ]);

        const removal = JSON.stringify([{ op: 'remove', path: '/spec/stripPrefix/note' }]);
        await cluster.kubectl('patch', 'middleware', 'strip', '--type=json', '-p', removal);
        const expectIntact = await witness(cluster, ['middleware', 'strip']);
        await project.synthTerraform();
        await project.applyTerraform(['retained']);
        await expectIntact();
        for (const { metadata, spec } of (await cluster.get('crd')).items) {
          expect(metadata.annotations).not.toHaveProperty(['brownfield/built-in']);
          expect(spec.versions[0].schema.openAPIV3Schema.properties.spec).not.toHaveProperty([
            'x-kubernetes-preserve-unknown-fields',
          ]);
        }

        await project.synthTerraform();
        await project.expectEmptyTerraformPlans(['retained']);
        const { objects } = await project.plan('--target', 'terraform');
        const crds = objects.filter(({ kind }) => kind === 'CustomResourceDefinition');
        expect(crds.map(({ action }) => action)).toEqual(Array(10).fill('unchanged'));
      }),
    300_000,
  );
});
