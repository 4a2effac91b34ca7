// Regenerates imports/ from our own Traefik CRDs. Run it after changing lib/addons/traefik/crds.ts.
import { execSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';

execSync('npx tsc --noCheck', { stdio: 'inherit' });
const { builtInCrds } = await import('../build/lib/addons/traefik/crds.js');
const typed = builtInCrds().filter(({ spec }) => spec.versions[0].schema.openAPIV3Schema.properties.spec.properties);
writeFileSync('build/traefik-crds.yaml', typed.map((crd) => JSON.stringify(crd)).join('\n---\n'));
execSync('npx cdk8s import --no-check-upgrade', { stdio: 'inherit' });
