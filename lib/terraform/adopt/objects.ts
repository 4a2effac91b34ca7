import {
  at,
  type Fields,
  fieldsAt,
  isFields,
  isList,
  isZero,
  type KubeObject,
  omit,
  pick,
} from '../../kubernetes/objects/object';
import { MANIFEST } from '../emit/address';
import type { Instance } from './model';
import { firstBlock, kubectlManifestIn, targetOf, writerOf } from './writers';

/** Arguments that steer the provider or Terraform, and are no part of the object. */
const NOT_A_FIELD =
  /^(id|timeouts|wait_.*|status|\/\/|count|for_each|provider|depends_on|lifecycle|provisioner|connection)$/;
/** What the provider fills in, where the API leaves the same default unsaid. */
const OMITTED_DEFAULTS = [
  'automount_service_account_token',
  'enable_service_links',
  'allocate_load_balancer_node_ports',
];
const RENAMED: Readonly<Record<string, string>> = { storage_provisioner: 'provisioner' };

/** The object with nothing but its kind and name; undefined if those are not known before an apply. */
export function bareObjectOf({ block, values, isComputed }: Instance): KubeObject | undefined {
  const { apiVersion, kind, name, namespace } = targetOf(block.type, values) ?? {};
  if (isComputed || !apiVersion || !kind || !name) return undefined;
  return { apiVersion, kind, metadata: namespace ? { name, namespace } : { name } };
}

/** What the resource declares. It is only compared with `live`, and never written. */
export function declaredObjectOf({ block, values }: Instance, bare: KubeObject, live: KubeObject): unknown {
  if (block.type === MANIFEST) return values.manifest;
  if (writerOf(block.type) === 'kubectl') return kubectlManifestIn(values);
  const metadata = firstBlock(values.metadata);
  const maps =
    bare.kind === 'Secret'
      ? { stringData: values.data, data: values.binary_data }
      : { data: values.data, binaryData: values.binary_data };
  const rest = Object.entries(omit(values, ['metadata', 'data', 'binary_data'])).filter(
    ([argument]) => !NOT_A_FIELD.test(argument),
  );
  return {
    ...asFields(Object.fromEntries(rest), live),
    ...maps,
    ...bare,
    metadata: { ...bare.metadata, ...pick(metadata, ['labels', 'annotations']) },
  };
}

/**
 * The provider spells fields in snake case, names lists in the singular, and makes every block a list. The live object
 * shows which is which. A wrong guess shows as a difference, which stops the run.
 */
function asFields(block: Fields, live: unknown): Fields {
  const fields = Object.entries(block).flatMap(([argument, value]): [string, unknown][] => {
    const camel = RENAMED[argument] ?? argument.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
    const spellings = [argument, camel, `${camel}s`, `${camel}es`, camel.replace(/y$/, 'ies')];
    const field = Object.keys(fieldsAt(live)).find((key) =>
      spellings.some((spelling) => spelling.toLowerCase() === key.toLowerCase()),
    );
    const isOmittedDefault = field === undefined && (isZero(value) || OMITTED_DEFAULTS.includes(argument));
    if (value === null || value === '' || isOmittedDefault || (isList(value) && value.length === 0)) return [];
    return [[field ?? camel, asValue(value, field === undefined ? undefined : at(live, field))]];
  });
  return Object.fromEntries(fields);
}

function asValue(value: unknown, live: unknown): unknown {
  if (isList(value))
    return isFields(live)
      ? asValue(value[0], live)
      : value.map((item, index) => asValue(item, at(live, index) ?? at(live, 0)));
  if (isFields(value)) return isList(live) ? [asFields(value, live[0])] : asFields(value, live);
  return typeof live === 'number' && value === String(live) ? live : value;
}
