import { formatPath } from '../../kubernetes/objects/field-path';
import { at, type FieldPath, type Fields, fieldsAt, listAt, sameJson, textAt } from '../../kubernetes/objects/object';
import { podSpecOf } from '../../kubernetes/views/workloads';
import type { LiveObject } from '../../model/snapshot';
import { blocksIn } from './provider-arguments';
import { firstBlock } from './writers';

/** The fields to which a resource that patches would give another value than they have. What it adds is none. */
export function overwrittenBy(type: string, values: Fields, live: LiveObject): string[] {
  const inMap = (declared: unknown, ...path: FieldPath): string[] =>
    Object.entries(fieldsAt(declared))
      .filter(([key, value]) => ![undefined, String(value)].includes(textAt(live, ...path, key)))
      .map(([key]) => formatPath([...path, key]));

  switch (type) {
    case 'kubernetes_labels':
      return inMap(values.labels, 'metadata', 'labels');
    case 'kubernetes_annotations': {
      const template = ['spec', ...(live.kind === 'CronJob' ? ['jobTemplate', 'spec'] : []), 'template'];
      return [
        ...inMap(values.annotations, 'metadata', 'annotations'),
        ...inMap(values.template_annotations, ...template, 'metadata', 'annotations'),
      ];
    }
    case 'kubernetes_config_map_v1_data':
      return inMap(values.data, 'data');
    case 'kubernetes_secret_v1_data':
      return Object.keys(fieldsAt(values, 'data'))
        .filter((key) => mayHaveKey(live, key))
        .map((key) => formatPath(['data', key]));
    case 'kubernetes_env':
      return overwrittenVariables(values, live);
    case 'kubernetes_node_taint': {
      // Taints are one list, which is replaced as a whole.
      const isKept = (taint: unknown): boolean =>
        blocksIn(values.taint).some((own) =>
          ['key', 'value', 'effect'].every((field) => (own[field] ?? '') === (at(taint, field) ?? '')),
        );
      return listAt(live, 'spec', 'taints').every(isKept) ? [] : ['spec.taints'];
    }
    default: {
      const metadata = firstBlock(values.metadata);
      const pullSecrets = blocksIn(values.image_pull_secret).map(({ name }) => name);
      const isKept = (secret: unknown): boolean => pullSecrets.length === 0 || pullSecrets.includes(at(secret, 'name'));
      return [
        ...inMap(metadata.labels, 'metadata', 'labels'),
        ...inMap(metadata.annotations, 'metadata', 'annotations'),
        ...(listAt(live, 'imagePullSecrets').every(isKept) ? [] : ['imagePullSecrets']),
      ];
    }
  }
}

/** A Secret's values are not read, but its field managers name its keys. */
function mayHaveKey({ metadata: { fieldSets = [] } }: LiveObject, key: string): boolean {
  return fieldSets.length === 0 || fieldSets.some(({ fields }) => at(fields, 'f:data', `f:${key}`) !== undefined);
}

function overwrittenVariables(values: Fields, live: LiveObject): string[] {
  const init = textAt(values, 'init_container');
  const [list, name] = init ? ['initContainers', init] : ['containers', values.container];
  const container = listAt(podSpecOf(live), list).find((one) => at(one, 'name') === name);
  return blocksIn(values.env).flatMap((variable) => {
    const present = listAt(container, 'env').find((one) => at(one, 'name') === variable.name);
    const isSame = at(present, 'valueFrom') === undefined && sameJson(at(present, 'value') ?? '', variable.value ?? '');
    return present === undefined || isSame ? [] : `env[${String(variable.name)}]`;
  });
}
