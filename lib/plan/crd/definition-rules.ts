import { at, fieldsAt, type KubeObject, omit, sameJson, withValueAt } from '../../kubernetes/objects/object';
import { versionsOf } from '../../kubernetes/schemas/schema';
import { type CustomResourceDefinition, preservesUnknownFields } from '../../kubernetes/views/extensions';
import { asList } from '../../kubernetes/views/tolerant';
import { unique } from '../../support/collections';
import { adds, type CrdChange, type Finding, refused, relaxes, unsafe } from './change';
import { markChanges } from './release-marks';

type Found = Omit<CrdChange, 'rule'>;

/** Compares one aspect of a whole CRD. */
type DefinitionRule = (from: KubeObject, to: KubeObject) => readonly (Found | false)[];

const on = (path: string, finding: Finding): Found => ({ path, ...finding });
const differs = (from: unknown, to: unknown, ...path: string[]): boolean =>
  !sameJson(at(from, ...path), at(to, ...path));

const scope: DefinitionRule = (from, to) => [
  differs(from, to, 'spec', 'scope') && on('spec.scope', refused('changed')),
];

const names: DefinitionRule = (from, to) => [
  differs(from, to, 'spec', 'names', 'kind') && on('spec.names.kind', refused('changed')),
];

const servedVersions: DefinitionRule = (from, to) => {
  const [before = [], after = []] = [from, to].map((crd) =>
    versionsOf(crd)
      .filter(({ served }) => served)
      .map(({ name }) => name),
  );
  return [
    ...before.map((name) => !after.includes(name) && on(name, unsafe('no longer served'))),
    ...after.map((name) => !before.includes(name) && on(name, adds('newly served'))),
  ];
};

const storedVersions: DefinitionRule = (from, to) => {
  const listed = versionsOf(to).map(({ name }) => name);
  const { status }: CustomResourceDefinition = from;
  return asList(status?.storedVersions)
    .map(String)
    .map((name) => !listed.includes(name) && on(name, refused('removed, though it is in status.storedVersions')));
};

const conversion: DefinitionRule = (from, to) => {
  const [before, after] = [from, to].map((crd) => {
    const settings = { strategy: 'None', ...fieldsAt(crd, 'spec', 'conversion') };
    const client = ['webhook', 'clientConfig'];
    // The CA is injected later, and the port has a default.
    const port = at(settings, ...client, 'service', 'port') ?? 443;
    return withValueAt(withValueAt(settings, [...client, 'caBundle'], undefined), [...client, 'service', 'port'], port);
  });
  return [!sameJson(before, after) && on('spec.conversion', unsafe('changed'))];
};

/** With a status subresource, writes to the object ignore status; without one, writes to /status fail. */
const subresources: DefinitionRule = (from, to) =>
  versionsOf(from).flatMap((before) => {
    const after = versionsOf(to).find(({ name }) => name === before.name);
    if (!after) return [];
    const scale = at(before, 'subresources', 'scale') ? unsafe('changed') : adds('added');
    return [
      differs(before, after, 'subresources', 'status') && on(`${before.name}: subresources.status`, unsafe('changed')),
      differs(before, after, 'subresources', 'scale') && on(`${before.name}: subresources.scale`, scale),
      differs(before, after, 'selectableFields') &&
        on(`${before.name}: selectableFields`, before.selectableFields ? unsafe('changed') : adds('added')),
    ];
  });

const pruning: DefinitionRule = (from, to) => {
  const [before, after] = [from, to].map((crd) => preservesUnknownFields(crd));
  return [before !== after && on('spec.preserveUnknownFields', before ? unsafe('changed') : relaxes('changed'))];
};

const release: DefinitionRule = (from, to) =>
  markChanges(from, to)
    .filter(({ isOlder, isOfGenerator }) => isOlder && !isOfGenerator)
    .map(({ before, after }) => on('metadata', unsafe(`a downgrade from ${before} to ${after}`)));

const unclassified: DefinitionRule = (from, to) => {
  const known = ['group', 'names', 'scope', 'versions', 'conversion', 'preserveUnknownFields'];
  const others = unique([from, to].flatMap((crd) => Object.keys(omit(fieldsAt(crd, 'spec'), known))));
  return others.map((field) => differs(from, to, 'spec', field) && on(`spec.${field}`, unsafe('changed')));
};

export const DEFINITION_RULES: Readonly<Record<string, DefinitionRule>> = {
  scope,
  names,
  'served-versions': servedVersions,
  'stored-versions': storedVersions,
  conversion,
  subresources,
  pruning,
  release,
  unclassified,
};
