import { type AddonKnowledge, type CheckContext, type KubeObject, listAt, listOf } from '../../addon';
import type { TraefikFacts } from './facts';
import { findTraefik, TRAEFIK_CONTROLLER } from './detect';

export const CAPABILITIES = ['ingress', 'traefik'];

export const knowledge: AddonKnowledge = {
  signs: [
    {
      product: 'Traefik',
      // Traefik Hub serves the class too, though it is not reused.
      image: ['traefik', 'traefik/traefik-hub'],
      ingressController: TRAEFIK_CONTROLLER,
      provides: CAPABILITIES,
      find: findTraefik,
    },
  ],
  suggestedFor: CAPABILITIES,
  checks: [{ question: 'Traefik will serve it', run: checkRoute }],
};

/** A leftover CRD accepts a route that the running Traefik never reads, and nothing reports it. */
function checkRoute(object: KubeObject, context: CheckContext): void {
  const [group] = object.apiVersion.split('/');
  if (group !== 'traefik.io' && group !== 'traefik.containo.us') return;
  const facts = context.capability('traefik') as TraefikFacts | undefined;
  if (!facts?.apiGroups) {
    context.warn('no-traefik', 'no Traefik is running to serve it', 'Declare the "traefik" addon.');
    return;
  }

  const { version = '', apiGroups, watchedNamespaces, entryPoints } = facts;
  const [watched] = apiGroups;
  if (!apiGroups.includes(group)) {
    const remedy = watched ? `Use apiVersion ${watched}/v1alpha1.` : 'Turn on its kubernetesCRD provider.';
    context.block('group-not-watched', `Traefik ${version} does not watch the API group ${group}`, remedy);
    return;
  }
  const { namespace = '' } = object.metadata;
  if (watchedNamespaces.length > 0 && !watchedNamespaces.includes(namespace)) {
    context.warn(
      'namespace-not-watched',
      `Traefik watches only ${listOf(watchedNamespaces)}`,
      `Have it watch ${namespace}, or move the object.`,
    );
  }
  const unknown = listAt(object, 'spec', 'entryPoints')
    .map(String)
    .filter((name) => !Object.hasOwn(entryPoints, name));
  if (unknown.length > 0) {
    context.warn(
      'unknown-entry-point',
      `Traefik has no entry point ${listOf(unknown)}`,
      'Add it to "entryPoints" of the traefik addon.',
    );
  }
}
