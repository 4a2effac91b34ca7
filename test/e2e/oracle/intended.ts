import type { Difference } from './compare';

export interface Intended {
  readonly helm: string;
  readonly brownfield: string;
  readonly reason: string;
  /** Left out if the comparison itself expects it. */
  readonly covers?: (difference: Difference) => boolean;
}

const MARKS = /^(labels|annotations)\.(brownfield\/|meta\.helm\.sh\/|app\.kubernetes\.io\/managed-by$)/;
const PRUNE_GUARDS = /^annotations\.(argocd\.argoproj\.io|kapp\.k14s\.io|kustomize\.toolkit|helm\.sh\/resource-policy)/;

const isHelms = ({ step }: Difference) => step.action === 'eject' || step.action === 'helm';

const isKeptInsteadOfNew = ({ helm, ours }: Difference) =>
  String(helm).startsWith('new ') && ours === String(helm).replace('new', 'kept');

/** What a difference is about: its subject, or the object that a hook sees when it starts. */
function objectIn({ story, subject, field, helm, ours }: Difference) {
  const isSeen = field?.startsWith('sees ') === true;
  const [kind, name = ''] = (isSeen ? field.slice('sees '.length) : subject.replace(/^run \d of /, '')).split('/');
  const hooks = story.versions.map((version) => version.hooks[name.split('-')[0]]);
  const isExistence = isSeen || (field === undefined && !subject.startsWith('run '));
  return {
    ...{ kind, name, hooks, hook: hooks.find(Boolean), isSeen },
    isExtra: isExistence && helm === undefined,
    isMissing: isExistence && ours === undefined,
  };
}

/** Helm has drawn something for the pods' template, and nothing that the pods use has changed for brownfield. */
function isRestartForNothing({ subject, helm, ours, all }: Difference) {
  const isDrawn = Object.entries(all.helm['Deployment/web'] ?? {}).some(
    ([field, value]) => field.includes('generated-') && String(value).startsWith('new '),
  );
  return subject === 'restarts' && helm === 1 && ours === 0 && isDrawn && !all.ours.restarts.isInputChanged;
}

/** Each way in which brownfield means to differ from Helm. `npm run schema` puts them in the manual. */
export const INTENDED: Intended[] = [
  {
    helm: 'Marks objects as those of a release.',
    brownfield: 'Sets its own marks, and guards retained objects against pruning by other tools.',
    reason: 'There is no release, and a stray `helm uninstall` must delete nothing.',
    covers: (difference) => {
      const { field = '', helm } = difference;
      return !isHelms(difference) && (MARKS.test(field) || (PRUNE_GUARDS.test(field) && helm === undefined));
    },
  },
  {
    helm: 'Draws passwords and certificates anew at each upgrade, unless the chart looks them up.',
    brownfield: 'Keeps the live values.',
    reason: 'A database still expects the old password.',
    covers: (difference) => {
      const { field = '', ours } = difference;
      if (field === 'isInputChanged') return ours === false;
      return /generated-(?!time|settings)|caBundle$/.test(field) && isKeptInsteadOfNew(difference);
    },
  },
  {
    helm: 'Restarts pods at each upgrade if their template has a random value, or a checksum of one.',
    brownfield: 'Restarts them only if the rest of the template changes, or a ConfigMap or Secret that they use.',
    reason: 'The generated values stay, so what is derived from them does too.',
    covers: isRestartForNothing,
  },
  {
    helm: 'Deletes a claim that leaves the chart.',
    brownfield: 'Keeps it. `eject` marks it as one that Helm must keep.',
    reason: 'It holds data.',
    covers: (difference) => {
      const { kind, isExtra } = objectIn(difference);
      const { story, step, field, helm } = difference;
      const has = story.versions.map(({ files }) => 'templates/extra-PersistentVolumeClaim.yaml' in files);
      const hasLeft = has.slice(1, step.chart.version).some((isThere, before) => has[before] && !isThere);
      const isOld = isExtra || isKeptInsteadOfNew(difference) || (field?.endsWith('resource-policy') && !helm);
      return kind === 'PersistentVolumeClaim' && hasLeft && Boolean(isOld || field?.startsWith('sees '));
    },
  },
  {
    helm: 'Deletes a Secret with a generated value that leaves the chart, or is a `hook-succeeded` hook.',
    brownfield: "Keeps it for as long as the chart's claims stay.",
    reason: 'It may be the only key to their data.',
    covers: (difference) => {
      const { kind, name, isExtra, isSeen } = objectIn(difference);
      const { story, all, field = '' } = difference;
      const hasClaim = story.versions.some(({ files }) => 'templates/extra-PersistentVolumeClaim.yaml' in files);
      const isGenerated = Object.keys(all.ours[`Secret/${name}`] ?? {}).some((key) => key.includes('generated-'));
      const hasStayed =
        isExtra || (field === 'uid' && isKeptInsteadOfNew(difference)) || (isSeen && name === 'login-copy');
      return kind === 'Secret' && hasClaim && isGenerated && hasStayed;
    },
  },
  {
    helm: 'In version 4, removes the keys that a kept object no longer has when it returns to the chart.',
    brownfield: 'Leaves them, as Helm 3 does, if the object had left before the take-over.',
    reason: "No manifest shows any more that they were the chart's.",
    covers: ({ story, subject, field = '', helm }) => {
      const [first, second, third] = story.versions.map(
        ({ files }) => `templates/extra-${subject.split('/')[0]}.yaml` in files,
      );
      return subject.endsWith('/extra') && field.startsWith('data.') && helm === undefined && first && !second && third;
    },
  },
  {
    helm: 'In version 3, makes a key without a value empty at the install, and removes it at the first upgrade.',
    brownfield: 'Leaves the key as it finds it.',
    reason: 'The chart has not changed it, and pods may read it.',
    covers: ({ story, field, helm, ours }) => {
      const isBlank = story.versions.some(({ settings }) => settings.gone === '{{ .Values.gone | quote }}');
      return isBlank && (field === 'isInputChanged' || (field === 'data.gone' && !helm && !ours));
    },
  },
  {
    helm: 'Lets the cluster delete a Job that has `ttlSecondsAfterFinished`, and runs it again at the next upgrade.',
    brownfield: 'Drops that field, and runs the Job again when it changes.',
    reason: 'The Job is the only record that it has run. Without it, every apply would run it.',
  },
  {
    helm: 'Deletes what has left the chart before the post hooks run.',
    brownfield: 'Deletes it last, once the rest is ready.',
    reason: 'The old pods may still use it.',
    covers: (difference) => {
      const { step, afterSuccess } = difference;
      const { kind, name, hook, isExtra, isSeen } = objectIn(difference);
      if (step.action !== 'apply' || hook || !isExtra) return false;
      return !afterSuccess[`${kind}/${name}`] && (isSeen || step.failing !== undefined);
    },
  },
  {
    helm: 'Never updates what is in `crds/`.',
    brownfield: 'Updates a CRD if that is [proven to lose nothing](../safety.md#promises).',
    reason: 'Otherwise the cluster would never come to match the config, and the server would drop new fields.',
    covers: ({ subject, field = '' }) =>
      subject.startsWith('CustomResourceDefinition/') && field.endsWith('description'),
  },
  {
    helm: 'Leaves the `helm.sh/hook` annotations on a hook.',
    brownfield: 'Removes them.',
    reason: 'Argo CD would run the hook at each sync, which no plan has shown.',
    covers: ({ field = '', ours }) => field.startsWith('annotations.helm.sh/hook') && ours === undefined,
  },
  {
    helm: 'Deletes each hook before it creates it again.',
    brownfield: 'Does that to a Job or a Pod. It updates other kinds in place, unless an immutable field changes.',
    reason: 'A deletion would take what others added to the object, and what it owns.',
    covers: (difference) => {
      const { kind, hook } = objectIn(difference);
      return (
        Boolean(hook) && !['Job', 'Pod'].includes(kind) && difference.field === 'uid' && isKeptInsteadOfNew(difference)
      );
    },
  },
  {
    helm: 'Runs every hook again after a failure, as an upgrade with the next number.',
    brownfield: 'Goes on with the same revision, from the hook that failed.',
    reason: 'What has been applied is not applied again. A migration may not bear running twice.',
  },
  {
    helm: 'Deletes `hook-succeeded` hooks after their phase, or when a later one fails.',
    brownfield: "Deletes them once all of the revision's hooks have succeeded.",
    reason: 'Until then they tell a retry what has run.',
    covers: (difference) => {
      const { hook, isExtra, isSeen } = objectIn(difference);
      const isUnderWay = isSeen || difference.step.failing !== undefined;
      return !isHelms(difference) && isExtra && isUnderWay && hook?.policy?.includes('hook-succeeded') === true;
    },
  },
  {
    helm: 'Uses one name twice for a Job or a Pod that runs both before and after the chart.',
    brownfield: 'Gives the first run a suffix.',
    reason: 'The plan has one step for each object, and must show both runs.',
    covers: (difference) => {
      const { subject, field, step } = difference;
      const { kind, hook } = objectIn(difference);
      const event = step.chart.version === 1 ? 'install' : 'upgrade';
      const runsTwice = ['pre', 'post'].every((phase) => hook?.events.includes(`${phase}-${event}`));
      if (!runsTwice || !['Job', 'Pod'].includes(kind)) return false;
      return subject.startsWith('run ') ? subject.startsWith('run 1') && field === 'hasSuffix' : Boolean(step.failing);
    },
  },
  {
    helm: 'Leaves a hook for good once the chart no longer has it.',
    brownfield: 'Deletes it, unless it may hold data.',
    reason: 'What was declared, and no longer is, is removed.',
    covers: (difference) => {
      const { kind, hook, hooks, isMissing } = objectIn(difference);
      const isDropped = hooks
        .slice(1, difference.step.chart.version)
        .some((one, before) => hooks[before] && (!one || hook?.isNumbered));
      return isMissing && isDropped && !['ConfigMap', 'Secret'].includes(kind);
    },
  },
];
