import { normalize } from '../../kubernetes/objects/normalize';
import { fieldsAt, type KubeObject, omit, withMetadata } from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import { fieldSetOf, partIn, unionOf } from '../../kubernetes/schemas/field-set';
import { schemaFor } from '../../kubernetes/schemas/structure';
import { fieldManagers, NO_PRUNE_ANNOTATIONS, OUR_ANNOTATIONS, PLATFORM_LABEL } from '../../model/marks';
import { hasOurKeepMarks } from './keep-marks';
import { fieldSetsIn, kindOfManager } from './managed-fields';
import { HELM_RELEASE_NAME, HELM_RELEASE_NAMESPACE } from './owner-marks';

/** The server counts a DaemonSet's templates there. Terraform sends it back, and so comes to hold it. */
const TEMPLATE_GENERATION = 'deprecated.daemonset.template.generation';

/**
 * The manifest that would give an object as the server had it: the fields that a platform or another installer held,
 * without defaults, marks, or what people and controllers added.
 * @param later What was declared over it. Those fields count whoever held them, since that write took them.
 */
export function asDeclared(object: KubeObject, platform: string, later?: KubeObject): KubeObject {
  const { apiVersion, kind } = object;
  const { name, namespace } = object.metadata;
  const ours: string[] = Object.values(fieldManagers(platform));
  const sets = fieldSetsIn(object).filter(({ subresource }) => subresource === undefined);
  const own = sets.filter(({ manager }) => ours.includes(manager));
  const isShared = kind === 'Namespace' || own.length > 0;
  const installed = isShared ? own : sets.filter((set) => kindOfManager(set) === 'installer');
  const overwritten = later ? [fieldSetOf(withEncodedData(later), schemaFor(later, undefined))] : [];
  const held = unionOf([...installed.map(({ fields }) => fields), ...overwritten]);
  const content = isShared || installed.length > 0 ? fieldsAt(partIn(held, object)) : object;
  const manifest = { ...content, apiVersion, kind, metadata: { ...fieldsAt(content, 'metadata'), name, namespace } };
  return normalize(withoutMarks(manifest));
}

function withoutMarks(object: KubeObject): KubeObject {
  const keepMarks = hasOurKeepMarks(object) ? Object.keys(NO_PRUNE_ANNOTATIONS) : [];
  const marks = [...OUR_ANNOTATIONS, ...keepMarks, HELM_RELEASE_NAME, HELM_RELEASE_NAMESPACE, TEMPLATE_GENERATION];
  const { labels, annotations } = object.metadata;
  return withMetadata(object, { labels: omit(labels, [PLATFORM_LABEL]), annotations: omit(annotations, marks) });
}
