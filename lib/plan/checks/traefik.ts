import { splitApiVersion } from '../../kubernetes/identity';
import { listAt } from '../../kubernetes/object';
import { listOf } from '../../text';
import { findTraefik, type TraefikFacts } from '../capabilities/traefik';
import { error, type Problem, warning } from '../problem';
import type { Check } from './check';

/** A leftover CRD accepts a route that the running Traefik never reads, and nothing reports it. */
export const traefikReadsIt: Check = ({ object, world }) => {
  const { group } = splitApiVersion(object.apiVersion);
  if (group !== 'traefik.io' && group !== 'traefik.containo.us') return [];
  const facts = world.remember('traefik', () => world.provided.get('traefik') ?? findTraefik(world)?.facts) as
    TraefikFacts | undefined;
  if (!facts?.apiGroups) return [warning('no-traefik', 'no Traefik runs to read it', 'Declare the "traefik" addon.')];

  const { version = '', apiGroups, watchedNamespaces, entryPoints } = facts;
  const [watched] = apiGroups;
  if (!apiGroups.includes(group)) {
    const remedy = watched ? `Use apiVersion ${watched}/v1alpha1.` : 'Turn on its kubernetesCRD provider.';
    return [error('group-not-watched', `Traefik ${version} does not watch the API group ${group}`, remedy)];
  }
  const problems: Problem[] = [];
  const { namespace = '' } = object.metadata;
  if (watchedNamespaces.length > 0 && !watchedNamespaces.includes(namespace)) {
    problems.push(
      warning(
        'namespace-not-watched',
        `Traefik watches only ${listOf(watchedNamespaces)}`,
        `Have it watch ${namespace}, or move the object.`,
      ),
    );
  }
  const unknown = listAt(object, 'spec', 'entryPoints')
    .map(String)
    .filter((name) => !Object.hasOwn(entryPoints, name));
  if (unknown.length > 0) {
    problems.push(
      warning(
        'unknown-entry-point',
        `Traefik has no entry point ${listOf(unknown)}`,
        'Add it to "entryPoints" of the traefik addon.',
      ),
    );
  }
  return problems;
};
