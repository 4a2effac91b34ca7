import { App, Chart } from 'cdk8s';
import { defineAddon, type KubeObject, listOf, namespaceOutput, textAt } from '../../addon';
import type { TraefikFacts } from './facts';
import { CLASS_NAME, declareController } from './controller';
import { builtInCrds, KINDS } from './crds';
import { INGRESS_CLASS, ingressClass, install } from './install';
import { CAPABILITIES, knowledge } from './knowledge';
import { options, type TraefikOptions } from './options';
import { HELM_CHART_CONFIG, reuse } from './reuse';

export const Traefik = defineAddon({
  contract: 1,
  isBuiltIn: true,
  name: 'traefik',
  description: 'The Traefik ingress controller: installs v3, or reuses the one that runs and adds entry points.',
  options,
  provides: CAPABILITIES,
  knowledge,
  kubernetes: { min: '1.25' },
  reads: ({ crds }) => [HELM_CHART_CONFIG, ...(crds === 'official' ? KINDS.map((kind) => `${kind}.traefik.io`) : [])],
  witness: ({ entryPoints }) => {
    const names = listOf(Object.keys(entryPoints));
    return {
      kind: INGRESS_CLASS,
      name: CLASS_NAME,
      uncheckedNeed: names ? `that it has the entry points ${names}` : undefined,
    };
  },
  outputs: {
    ingressClassName: {
      description: 'The IngressClass that it serves.',
      value: (context) =>
        textAt(context.capability('traefik'), 'className') ?? {
          missing: 'the existing Traefik has no IngressClass',
        },
    },
    namespace: namespaceOutput(),
  },
  detect({ cluster }) {
    const found = cluster.find('traefik');
    if (!found) return undefined;
    const { apiGroups, className } = found.facts as TraefikFacts;
    return {
      ...found,
      provider: `${found.provider} (API group ${apiGroups[0] ?? 'none'}, class ${className ?? 'none'})`,
    };
  },
  render: install,
  reuse(context, equivalent) {
    context.add(ownObjects(context.options), { skip: 'the existing Traefik is used instead' });
    reuse(context, equivalent);
  },
});

function ownObjects(given: TraefikOptions): KubeObject[] {
  const chart = new Chart(new App(), 'traefik');
  declareController(chart, given);
  return [...builtInCrds(), ...(chart.toJson() as KubeObject[]), ingressClass(false)];
}
