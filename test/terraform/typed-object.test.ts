import fc from 'fast-check';
import { mismatches } from '../../lib/plan/diff/compare';
import { typedObjectOf } from '../../lib/terraform/adopt/typed-object';
import { objectCreatedBy } from '../../lib/terraform/emit/resource-kinds';

function differences(short: string, values: Record<string, unknown>, fields: object) {
  const type = `kubernetes_${short}`;
  const { apiVersion, kind } = objectCreatedBy(type, {}) as any;
  const bare = { apiVersion, kind, metadata: { name: 'shop' } };
  const live = { ...bare, ...fields };
  return mismatches(typedObjectOf(type, values, bare, live) as any, live).map(({ keyedPath }) => keyedPath);
}

const inPod = (given: object, live: object) => differences('pod_v1', { spec: [given] }, { spec: live });
const inContainer = (given: object, live: object) =>
  inPod({ container: [{ name: 'app', ...given }] }, { containers: [{ name: 'app', ...live }] });

test('a mode is octal', () =>
  fc.assert(
    fc.property(fc.nat(0o777), fc.nat(0o777), (declared, other) => {
      const volume = [{ name: 'v', config_map: [{ default_mode: `0${declared.toString(8)}` }] }];
      const against = (defaultMode: number) =>
        inPod({ volume }, { volumes: [{ name: 'v', configMap: { defaultMode } }] });
      expect(against(declared)).toEqual([]);
      expect(against(other)).toEqual(other === declared ? [] : ['spec.volumes[name=v].configMap.defaultMode']);
    }),
  ));

test('a set matches in any order, and only with the same members', () => {
  const verbs = fc.shuffledSubarray(['get', 'list', 'watch'], { minLength: 1 });
  fc.assert(
    fc.property(verbs, verbs, (declared, live) => {
      const found = differences('role', { rule: [{ verbs: declared }] }, { rules: [{ verbs: live }] });
      expect(found.length === 0).toBe(declared.toSorted().join() === live.toSorted().join());
    }),
  );
});

test('a list keeps its order', () => {
  expect(inContainer({ args: ['a', 'b'] }, { args: ['b', 'a'] })).toHaveLength(2);
});

test('false and 0 differ from no value where they mean something else', () => {
  const security_context = [{ allow_privilege_escalation: false, run_as_user: '0', privileged: false }];
  expect(inContainer({ security_context }, {})).toEqual([
    'spec.containers[name=app].securityContext.allowPrivilegeEscalation',
    'spec.containers[name=app].securityContext.runAsUser',
  ]);
});

test("the provider's default differs from another value", () => {
  const given = { automount_service_account_token: true };
  expect(inPod(given, {})).toEqual([]);
  expect(inPod(given, { automountServiceAccountToken: false })).toEqual(['spec.automountServiceAccountToken']);
});

test('a policy that allows nothing, and a rule for all names, differ from narrower or wider ones', () => {
  expect(differences('network_policy', { spec: [{ ingress: [] }] }, { spec: { ingress: [{}] } })).toEqual([
    'spec.ingress',
  ]);
  const rule = { verbs: ['get'] };
  expect(
    differences(
      'role',
      { rule: [{ ...rule, resource_names: null }] },
      { rules: [{ ...rule, resourceNames: ['one'] }] },
    ),
  ).toEqual(['rules[0].resourceNames']);
});

test("a map's keys stay as they are", () => {
  expect(inPod({ node_selector: { node_pool: 'a' } }, { nodeSelector: { nodePool: 'a' } })).toContain(
    'spec.nodeSelector.node_pool',
  );
});

test('an argument that Kubernetes has no field for is a difference, if it is set', () => {
  expect(inPod({ new_thing: 'on', other_thing: false }, {})).toEqual(['spec.newThing']);
});

test('a beta type is read by the schema of the stable version', () => {
  const spec = [{ min_available: '1', selector: [{ match_labels: { app: 'a' } }] }];
  const against = (minAvailable: number) =>
    differences('pod_disruption_budget', { spec }, { spec: { minAvailable, selector: { matchLabels: { app: 'a' } } } });
  expect([against(1), against(2)]).toEqual([[], ['spec.minAvailable']]);
});

test("a CronJob's template matches without a Job's defaults, unless it is a work queue", () => {
  const against = (parallelism: number, live: object) => {
    const job_template = [{ spec: [{ backoff_limit: 6, completions: 1, parallelism }] }];
    return differences('cron_job_v1', { spec: [{ job_template }] }, { spec: { jobTemplate: { spec: live } } });
  };
  expect(against(1, {})).toEqual([]);
  expect(against(3, { parallelism: 3 })).toEqual(['spec.jobTemplate.spec.completions']);
});
