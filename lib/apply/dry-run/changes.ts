import { type ApiClient, ApiError, resourcePath } from '../../cluster/client/api';
import type { Cluster } from '../../cluster/snapshot/cluster';
import {
  formatKey,
  joinKindId,
  keyOf,
  type KindId,
  NAMESPACE,
  type ObjectKey,
  parseKey,
  splitApiVersion,
  splitKindId,
} from '../../kubernetes/objects/identity';
import { API_SERVICE, isBuiltIn, WEBHOOKS } from '../../kubernetes/objects/kinds';
import { type KubeObject, listAt } from '../../kubernetes/objects/object';
import { webhooksOf } from '../../kubernetes/objects/webhooks';
import type { ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding } from '../../kubernetes/views/extensions';
import { asList, asText, items } from '../../kubernetes/views/tolerant';
import type { Plan } from '../../model/plan';
import { isDeleteStep, isInventoryStep, isWritingStep, needsWrite, type Step } from '../../model/step';
import { mayRepair } from '../../plan/schedule/early-writes';
import type { Planned } from '../../render/flow';

const ADMISSION = 'admissionregistration.k8s.io';

/** What a run changes that a dry run, which sees the cluster as it is now, cannot take into account. */
export class PlannedChanges {
  private readonly plan: Plan;
  private readonly cluster: Cluster;
  private readonly api: ApiClient;
  private readonly changes: ReadonlyMap<ObjectKey, Step>;
  private readonly answers = new Map<string, Promise<unknown>>();

  constructor({ plan, cluster }: Planned, api: ApiClient) {
    this.plan = plan;
    this.cluster = cluster;
    this.api = api;
    // A blocked step counts, so that one fault is not reported again for all that depends on it.
    const changes = plan.steps.filter((step) => needsWrite(step) || isDeleteStep(step) || step.action === 'blocked');
    this.changes = new Map(changes.filter((step) => !isInventoryStep(step)).map((step) => [step.key, step]));
  }

  /** The other changes that can take effect before this one. Deletions come after every write. */
  before(step: Step): Step[] {
    return [...this.changes.values()].filter(
      (other) => other.key !== step.key && (isDeleteStep(step) || !isDeleteStep(other)),
    );
  }

  /** Whether the server has yet to learn the schema that the object will be held to. */
  redefinesKindOf(step: Step): boolean {
    const { kind } = parseKey(step.key);
    if (isBuiltIn(kind)) return false;
    const { group, version } = splitApiVersion(step.apiVersion);
    const crd = 'crd' in step ? step.crd : undefined;
    return (
      !(kind in this.cluster.snapshot.served) ||
      (crd !== undefined && this.writes(keyOf(crd))) ||
      this.writes(formatKey({ kind: API_SERVICE, name: `${version}.${group}` }))
    );
  }

  createsNamespaceOf(step: Step): boolean {
    const namespace = this.changes.get(namespaceKeyOf(step));
    return namespace?.action === 'create' || (namespace?.action === 'blocked' && namespace.missing !== undefined);
  }

  /** Its labels decide which webhooks and policies apply. */
  changesNamespaceOf(step: Step): boolean {
    return this.changes.has(namespaceKeyOf(step));
  }

  changesKind(kind: KindId): boolean {
    return [...this.changes.keys()].some((key) => parseKey(key).kind === kind);
  }

  /** Whether the run changes the webhook's configuration, or what its server runs on. */
  async changesWebhook(name: string): Promise<boolean> {
    const listed = await Promise.all(WEBHOOKS.map((kind) => this.readWebhookConfigurations(kind)));
    const configurations = [...listed.flat(), ...WEBHOOKS.flatMap((kind) => this.cluster.listKnown(kind))];
    return configurations.some((configuration) => {
      const hook = webhooksOf(configuration).find((one) => one.name === name);
      if (!hook) return false;
      const namespace = asText(hook.clientConfig?.service?.namespace);
      const service = asText(hook.clientConfig?.service?.name) ?? '';
      // An operator that registers its webhook at run time is known by its Service.
      const keys = [keyOf(configuration), formatKey({ kind: 'Service', namespace, name: service })];
      const owners = this.plan.steps.filter(({ key }) => keys.includes(key));
      return this.changes.has(keyOf(configuration)) || owners.some(({ addon }) => mayRepair(addon, this.plan.steps));
    });
  }

  /** Whether the run changes a ValidatingAdmissionPolicy, its binding or its parameters. */
  async changesPolicy(step: Step, policy: string, binding: string | undefined): Promise<boolean> {
    if (this.changes.has(`ValidatingAdmissionPolicy.${ADMISSION}/${policy}`)) return true;
    if (binding === undefined) return false;
    if (this.changes.has(`ValidatingAdmissionPolicyBinding.${ADMISSION}/${binding}`)) return true;
    const [livePolicy, liveBinding] = (await Promise.all([
      this.readAdmission('validatingadmissionpolicies', policy),
      this.readAdmission('validatingadmissionpolicybindings', binding),
    ])) as [ValidatingAdmissionPolicy | undefined, ValidatingAdmissionPolicyBinding | undefined];
    const { apiVersion = '', kind = '' } = livePolicy?.spec?.paramKind ?? {};
    const paramKind = joinKindId(kind, splitApiVersion(apiVersion).group);
    const paramName = liveBinding?.spec?.paramRef?.name;
    return this.before(step)
      .map(({ key }) => parseKey(key))
      .some((other) => other.kind === paramKind && other.name === (paramName ?? other.name));
  }

  /** Whether a mutating webhook for the object's resource comes, goes or changes, so that other fields will be validated. */
  changesMutationOf(step: Step): boolean {
    const { kind } = parseKey(step.key);
    const hasAny = (listed: readonly string[] | undefined, ...wanted: unknown[]): boolean =>
      asList(listed).some((item) => item === '*' || wanted.includes(item));
    const plural = this.cluster.snapshot.served[kind]?.plural;
    return [...this.changes.values()]
      .filter(({ key }) => parseKey(key).kind === `MutatingWebhookConfiguration.${ADMISSION}`)
      .flatMap((other): (KubeObject | undefined)[] => [
        'live' in other ? other.live : undefined,
        // An addon's new webhook is written after its own built-in objects.
        isWritingStep(other) && (other.addon !== step.addon || !isBuiltIn(kind)) ? other.write.body : undefined,
      ])
      .filter((configuration) => configuration !== undefined)
      .flatMap((configuration) => webhooksOf(configuration).flatMap((hook) => items(hook.rules)))
      .some((rule) => hasAny(rule.apiGroups, splitKindId(kind).group) && hasAny(rule.resources, plural, '*/*'));
  }

  /** Whether a denial names another object that changes first, such as an issuer that is yet to be created. */
  changesObjectNamedIn(denial: string, step: Step): boolean {
    const words = new Set(denial.toLowerCase().match(/[a-z\d](?:[\w.-]*[a-z\d])?/g));
    const own = parseKey(step.key);
    return this.before(step).some(({ key }) => {
      const { kind, name } = parseKey(key);
      const isNamed = words.has(name) || (name.includes(':') && denial.includes(name));
      // A denial quotes the refused object's own name, which its neighbours often share.
      const isAmbiguous = name === own.name || name === own.namespace;
      return isNamed && (!isAmbiguous || denial.toLowerCase().includes(splitKindId(kind).kind.toLowerCase()));
    });
  }

  private writes(key: ObjectKey): boolean {
    const step = this.changes.get(key);
    return step !== undefined && !isDeleteStep(step);
  }

  private async readWebhookConfigurations(id: KindId): Promise<KubeObject[]> {
    const { kind } = splitKindId(id);
    const listed = listAt(await this.readAdmission(`${kind.toLowerCase()}s`), 'items') as KubeObject[];
    return listed.map((item) => ({ ...item, apiVersion: `${ADMISSION}/v1`, kind }));
  }

  /** The plan reads webhooks and policies only if it declares some. Undefined if it cannot be read. */
  private readAdmission(plural: string, name?: string): Promise<unknown> {
    const path = resourcePath(`${ADMISSION}/v1`, plural, undefined, name);
    const answer =
      this.answers.get(path) ??
      this.api.request(path).catch((cause: unknown) => {
        if (!(cause instanceof ApiError)) throw cause;
      });
    this.answers.set(path, answer);
    return answer;
  }
}

function namespaceKeyOf({ key }: Step): ObjectKey {
  return formatKey({ kind: NAMESPACE, name: parseKey(key).namespace ?? '' });
}
