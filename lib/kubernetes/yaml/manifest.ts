import { BrownfieldError } from '../../support/errors';
import { suggest } from '../../support/text';
import { formatPath } from '../objects/field-path';
import { CRD, kindOf } from '../objects/identity';
import { isBuiltIn, properSpellingOf } from '../objects/kinds';
import { SERVER_METADATA } from '../objects/normalize';
import { withoutNulls } from '../objects/nulls';
import { at, type FieldPath, fieldsAt, isFields, isList, type KubeObject, textAt } from '../objects/object';
import { hasBareReference, hasReference } from '../objects/reference';
import { parseYaml } from './read';

/** An object, and where the user wrote it. */
export interface PlacedObject {
  readonly object: KubeObject;
  readonly place: string;
}

export interface ParsedObject extends PlacedObject {
  /** The object as the text has it, with its nulls. */
  readonly verbatim: unknown;
}

const METADATA_FIELDS = [
  'name',
  'namespace',
  'labels',
  'annotations',
  'finalizers',
  'ownerReferences',
  'generateName',
  ...SERVER_METADATA,
];

const IDENTITY: readonly FieldPath[] = [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']];

/** The objects in a YAML or JSON text, read as kubectl reads them, with lists expanded. */
export function parseManifests(text: string, source: string): ParsedObject[] {
  return parseYaml(text, source).flatMap(({ value, place }) => objectsIn(value, place));
}

export function objectsIn(value: unknown, place: string): ParsedObject[] {
  const kind = textAt(value, 'kind');
  const items = at(value, 'items');
  if (!kind?.endsWith('List') || !(isList(items) || items === null))
    return [{ object: asObject(value, place), place, verbatim: value }];
  // The items of a typed list, as the API serves it, do not repeat their kind.
  const inherited = kind === 'List' ? {} : { apiVersion: at(value, 'apiVersion'), kind: kind.slice(0, -'List'.length) };
  return (items ?? []).flatMap((item, index) =>
    item === null ? [] : objectsIn(isFields(item) ? { ...inherited, ...item } : item, `${place}, item ${index + 1}`),
  );
}

/** Every declared object enters here. Checks the fields that planning relies on, and takes the nulls out. */
export function asObject(value: unknown, place: string): KubeObject {
  const refuse = (fault: string, remedy: string): never => {
    throw BrownfieldError.at(place, `${fault}.`, remedy);
  };
  if (!isFields(value)) refuse('this is not a Kubernetes object', 'Give each document apiVersion, kind and metadata.');
  if (textAt(value, 'kind') === 'Kustomization' && at(value, 'metadata', 'name') === undefined) {
    refuse('this is a kustomization, not a manifest', 'Give the path of its own folder, to have it built.');
  }
  const required = (path: FieldPath, pattern: RegExp = /./): void => {
    const found = at(value, ...path);
    if (found === undefined || found === null) refuse(`${formatPath(path)} is missing`, 'Add it.');
    if (typeof found !== 'string') refuse(`${formatPath(path)} must be text`, 'Put it in quotes.');
    else if (!pattern.test(found))
      refuse(
        `${formatPath(path)} cannot be ${JSON.stringify(found)}`,
        'Correct it. Case matters, as in apps/v1 and Deployment.',
      );
  };
  const unknown = IDENTITY.find((path) => hasBareReference(textAt(value, ...path) ?? ''));
  if (unknown) {
    refuse(`${formatPath(unknown)} cannot be a cdktf token, because the plan must know it`, 'Give it as plain text.');
  }
  required(['apiVersion'], /^([a-z0-9.-]+\/)?[a-z0-9-]+$/);
  required(['kind'], /^[A-Z][A-Za-z0-9-]*$/);
  if (textAt(value, 'metadata', 'generateName') && (at(value, 'metadata', 'name') ?? '') === '') {
    refuse(
      `this ${textAt(value, 'kind') ?? ''} has metadata.generateName and no name, so every apply would create another`,
      'Replace generateName with a fixed metadata.name.',
    );
  }
  required(['metadata', 'name']);
  if ((at(value, 'metadata', 'namespace') ?? '') !== '') required(['metadata', 'namespace']);

  const object = withoutNulls(value as KubeObject);
  const stray = Object.keys(object.metadata).find((field) => !METADATA_FIELDS.includes(field));
  if (stray !== undefined && at(value, 'metadata', stray) !== undefined)
    refuse(`${formatPath(['metadata', stray])} is not a Kubernetes field`, suggest(stray, METADATA_FIELDS));

  const kind = kindOf(object);
  const proper = isBuiltIn(kind) ? properSpellingOf(object.kind) : undefined;
  if (proper) refuse(`there is no kind ${object.kind}`, `Did you mean "${proper}"?`);
  if (kind === CRD)
    [
      ['spec', 'group'],
      ['spec', 'names', 'kind'],
      ['spec', 'scope'],
    ].forEach((path) => {
      required(path);
    });
  const dataMaps = kind === 'ConfigMap' || kind === 'Secret' ? [['data'], ['stringData'], ['binaryData']] : [];
  for (const path of [['metadata', 'labels'], ['metadata', 'annotations'], ...dataMaps]) {
    if (hasReference(textAt(value, ...path) ?? ''))
      refuse(
        `${formatPath(path)} cannot be a Terraform value as a whole`,
        'Write out each key. Each value may be a Terraform value.',
      );
    if (!isFields(at(value, ...path) ?? {}))
      refuse(`${formatPath(path)} must be a map`, 'Write it as "key: value" lines.');
    for (const [key, entry] of Object.entries(fieldsAt(value, ...path))) {
      if (entry !== null && entry !== undefined) required([...path, key], /^/);
    }
  }
  return object;
}
