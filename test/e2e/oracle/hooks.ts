import type { Dice } from './dice';
import { type Draft, GENERATED } from './draft';

const EVENTS = [
  ...['pre-install', 'post-install', 'pre-upgrade', 'post-upgrade'],
  ...['pre-install,pre-upgrade', 'pre-install,pre-upgrade', 'post-install,post-upgrade', 'post-install, post-upgrade'],
  ...['post-install,pre-upgrade', 'pre-install,post-install,pre-upgrade,post-upgrade', 'pre-upgrade,pre-rollback'],
  ...['test', 'pre-delete', 'post-delete,post-rollback'],
];
const POLICIES = [
  ...[undefined, 'before-hook-creation', 'hook-succeeded', 'before-hook-creation,hook-succeeded'],
  ...['hook-succeeded,hook-failed', 'before-hook-creation, hook-failed'],
];
const WEIGHTS = [undefined, undefined, '0', '-5', '-1', '2', '10', 'soon'];
const KINDS = ['Job', 'Job', 'Job', 'Job', 'Pod', 'ConfigMap', 'Secret', 'ServiceAccount', 'RoleBinding'];
export const HOOK_NAMES = ['check', 'migrate', 'prepare', 'seed', 'warm'];

export function hooks(draft: Draft, dice: Dice) {
  for (const name of dice.some(HOOK_NAMES, 55)) hook(draft, dice.about(name), name);
}

function hook(draft: Draft, dice: Dice, stem: string) {
  const kind = dice.pick(KINDS);
  const events = dice.pick(EVENTS);
  // Helm could not run a hook a second time if it stayed.
  const policy = dice.pick(/^\w+-install$/.test(events) ? [...POLICIES, 'hook-failed'] : POLICIES);
  const annotations = {
    'helm.sh/hook': events,
    'helm.sh/hook-weight': dice.pick(WEIGHTS),
    'helm.sh/hook-delete-policy': policy,
  };
  const isNumbered = kind === 'Job' && dice.percent(20);
  const name = isNumbered ? `${stem}-{{ .Release.Revision }}` : stem;
  const body = bodyOf(draft, dice, kind, stem);
  if (!dice.percent(75) && !draft.has(dice)) return;
  draft.hooks[stem] = { kind, events, policy, isNumbered };
  draft.add(`hook-${stem}`, draft.object(kind, name, { annotations, ...body }));
}

function bodyOf(draft: Draft, dice: Dice, kind: string, name: string) {
  const step = draft.varying(dice, ['one', 'two']);
  const pod = draft.podSpec(name, { args: [step] }, { restartPolicy: 'Never' });
  switch (kind) {
    case 'Job':
      return { spec: { backoffLimit: 0, template: { spec: pod } } };
    case 'Pod':
      return { spec: pod };
    case 'ConfigMap':
      return { immutable: dice.percent(30) || undefined, data: { step } };
    case 'Secret':
      return {
        stringData: { step, [`${GENERATED}key`]: dice.percent(50) ? '{{ randAlphaNum 20 | quote }}' : undefined },
      };
    case 'RoleBinding':
      return {
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: step },
        subjects: [{ kind: 'ServiceAccount', name: 'default' }],
      };
    default:
      return {};
  }
}
