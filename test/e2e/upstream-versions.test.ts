import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { compareVersions } from '../../lib/kubernetes/objects/version';
import { lossesIn } from '../../lib/plan/crd/change';
import { compareCrds } from '../../lib/plan/crd/compare';
import { withCluster } from './support/control-plane';
import { APPLY, manifestProject, redeclare } from './support/project';
import { describeWithShared, shared } from './support/shared';

function crdsOf(product: string, version: string): any[] {
  const folder = shared('upstream', product, version);
  const documents: any[] = readdirSync(folder).flatMap((file) => loadAll(readFileSync(join(folder, file), 'utf8')));
  return documents.filter((object) => object?.kind === 'CustomResourceDefinition');
}

/** A CRD that differs in nothing else gets the declared wording. */
const withoutDescriptions = (spec) =>
  JSON.parse(JSON.stringify(spec), (key, value) =>
    key === 'description' && typeof value === 'string' ? undefined : value,
  );
const specsIn = async (cluster) =>
  new Map<string, any>(
    (await cluster.get('crd')).items.map(({ metadata, spec }) => [metadata.name, withoutDescriptions(spec)]),
  );

describeWithShared.each(['traefik', 'gateway-api', 'longhorn', 'cert-manager'])('the versions of %s', (product) => {
  const pairs = () => {
    const versions = readdirSync(shared('upstream', product))
      .filter((name) => name.startsWith('v'))
      .sort(compareVersions);
    return versions.flatMap((older, index) => versions.slice(index + 1).map((newer) => [older, newer]));
  };

  test('are compared in both directions, and whatever one direction adds, the other does not call safe', () => {
    let compared = 0;
    for (const [older, newer] of pairs()) {
      for (const old of crdsOf(product, older)) {
        const next = crdsOf(product, newer).find(({ metadata }) => metadata.name === old.metadata.name);
        if (!next) continue;
        const [up, down] = [compareCrds(old, next), compareCrds(next, old)];
        const lostGoingDown = lossesIn(down).map(({ path }) => path);
        expect(up.filter(({ rule, path }) => rule === 'added' && !lostGoingDown.includes(path))).toEqual([]);
        expect(compareCrds(next, next)).toEqual([]);
        compared++;
      }
    }
    expect(compared).toBeGreaterThan(4);
  });

  test("are never downgraded, whether the newer CRDs are nobody's or ours", async () => {
    for (const newer of new Set(pairs().map(([, version]) => version))) {
      await withCluster({}, async (cluster) => {
        const olders = pairs()
          .filter(([, version]) => version === newer)
          .map(([older]) => crdsOf(product, older));
        const ours = manifestProject(cluster, crdsOf(product, newer));
        await ours.run(...APPLY);
        const before = await specsIn(cluster);
        for (const older of olders) {
          const shared = older.filter(({ metadata }) => before.has(metadata.name));
          if (shared.length === 0) continue;
          redeclare(ours, ...shared);
          // The newer ones stay if they serve the older versions. Otherwise the plan is blocked.
          expect([0, 2]).toContain((await ours.try(...APPLY)).status);
          expect(await specsIn(cluster)).toEqual(before);
        }

        await ours.run('destroy', '--yes');
        for (const older of olders) {
          const adopter = manifestProject(cluster, older);
          expect([0, 2]).toContain((await adopter.try(...APPLY)).status);
          await adopter.run('destroy', '--yes');
        }
        const after = await specsIn(cluster);
        for (const [name, spec] of before) expect(after.get(name)).toEqual(spec);
      });
    }
  });
});
