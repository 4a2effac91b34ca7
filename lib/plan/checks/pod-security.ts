import { hasByDefault } from '../../cluster/snapshot/distribution';
import { formatKey, NAMESPACE } from '../../kubernetes/objects/identity';
import { containersOf, podSpecPath } from '../../kubernetes/objects/kinds';
import type { Container, PodSpec, SecurityContext } from '../../kubernetes/views/pods';
import { asList, items } from '../../kubernetes/views/tolerant';
import { podSpecOf } from '../../kubernetes/views/workloads';
import { error, warning } from '../../model/problem';
import { listOf } from '../../support/text';
import { type Check, unlessApplied } from './check';

const ENFORCE = 'pod-security.kubernetes.io/enforce';

const BASELINE_CAPABILITIES = new Set<unknown>([
  ...['AUDIT_WRITE', 'CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'MKNOD'],
  ...['NET_BIND_SERVICE', 'SETFCAP', 'SETGID', 'SETPCAP', 'SETUID', 'SYS_CHROOT'],
]);

function whichOf(traits: Readonly<Record<string, boolean>>): string[] {
  return Object.keys(traits).filter((trait) => traits[trait]);
}

function privilegesOf(pod: PodSpec | undefined): string[] {
  const containers: Container[] = containersOf(pod);
  const added = containers.flatMap(({ securityContext }) => asList(securityContext?.capabilities?.add));
  return whichOf({
    'privileged containers': containers.some(({ securityContext }) => securityContext?.privileged === true),
    "the host's namespaces": [pod?.hostNetwork, pod?.hostPID, pod?.hostIPC].includes(true),
    'hostPath volumes': items(pod?.volumes).some(({ hostPath }) => hostPath !== undefined),
    'host ports': containers.flatMap(({ ports }) => items(ports)).some(({ hostPort }) => Boolean(hostPort)),
    'added capabilities': added.some((name) => !BASELINE_CAPABILITIES.has(name)),
  });
}

function restrictionsLacking(pod: PodSpec | undefined): string[] {
  const ofPod = pod?.securityContext;
  const ofContainers = containersOf(pod).map(({ securityContext }: Container) => securityContext);
  const lacks = (has: (own: SecurityContext | undefined) => boolean): boolean => !ofContainers.every(has);
  return whichOf({
    runAsNonRoot: lacks((own) => (own?.runAsNonRoot ?? ofPod?.runAsNonRoot) === true),
    'allowPrivilegeEscalation: false': lacks(
      (own) => (own?.allowPrivilegeEscalation ?? ofPod?.allowPrivilegeEscalation) === false,
    ),
    'a seccomp profile': lacks((own) =>
      ['RuntimeDefault', 'Localhost'].includes(String(own?.seccompProfile?.type ?? ofPod?.seccompProfile?.type)),
    ),
    'dropping ALL capabilities': lacks((own) => asList(own?.capabilities?.drop).includes('ALL')),
  });
}

/** The API server accepts the workload, and only then refuses each of its pods. */
export const podsAreAdmitted: Check = unlessApplied(({ object, kind, plannedCluster }) => {
  const name = object.metadata.namespace;
  if (!podSpecPath(kind) || name === undefined) return [];
  const pod = podSpecOf(object);
  const level = plannedCluster.get(formatKey({ kind: NAMESPACE, name }))?.metadata.labels?.[ENFORCE];
  if (level === 'privileged') return [];
  if (level === undefined) {
    const mayBeEnforced =
      name !== 'kube-system' && hasByDefault(plannedCluster.distribution, 'pod security without labels');
    if (!mayBeEnforced) return [];
  }

  const privileges = listOf(privilegesOf(pod));
  const remedy = `Put it in a namespace with the label ${ENFORCE}=privileged.`;
  if (privileges && level)
    return [
      error('pods-not-admitted', `its pods use ${privileges}, and the namespace ${name} enforces ${level}`, remedy),
    ];
  if (privileges)
    return [
      warning(
        'pods-not-admitted',
        `its pods use ${privileges}, which ${plannedCluster.distribution ?? ''} may refuse by default`,
        remedy,
      ),
    ];
  const lacking = level === 'restricted' ? listOf(restrictionsLacking(pod)) : '';
  if (!lacking) return [];
  // A mutating webhook may supply these, so it is not certain.
  const message = `the namespace ${name} enforces restricted, and its pods lack ${lacking}`;
  return [warning('pods-not-admitted', message, 'Set those in securityContext.')];
});
