import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlane } from './control-plane';

const LOAD_BALANCER_FINALIZER = 'service.kubernetes.io/load-balancer-cleanup';
/** Before any `minReadySeconds`. */
const LONG_AGO = '2020-01-01T00:00:00Z';

/** A pod with this image never becomes ready. */
export const BROKEN_IMAGE = 'example.com/broken:1';
const hasBrokenImage = ({ containers }: any) => containers.some(({ image }: any) => image === BROKEN_IMAGE);

const conditions = (...types: string[]) =>
  types.map((type) => ({ type, status: 'True', reason: 'StandIn', lastTransitionTime: LONG_AGO }));

/**
 * Does what a used cluster would: pods become ready, Jobs finish, claims bind and Services get addresses. It plays the
 * kubelet, a provisioner, a load balancer, and each workload controller that kube-controller-manager does not run.
 * No pod gets an address, so the API server has none to dial.
 */
export class StandIn {
  /** Jobs whose `namespace/name` matches fail. */
  failingJobs = /^$/;

  /** `namespace/name` of each Job so far, without the suffix that brownfield gives a hook. */
  private readonly startedJobs = new Map<string, string>();
  private readonly stopping = new AbortController();
  private addresses = 0;

  constructor(
    private readonly cluster: ControlPlane,
    realControllers: readonly string[],
  ) {
    const workloads = {
      deployment: this.rollOut,
      replicaset: this.rollOut,
      statefulset: this.rollOut,
      daemonset: this.runOnEachNode,
    };
    for (const [name, act] of Object.entries(workloads))
      if (!realControllers.includes(name)) this.watch('/apis/apps/v1', `${name}s`, act);
    if (!realControllers.includes('job')) this.watch('/apis/batch/v1', 'jobs', this.finishJob);
    this.watch('/api/v1', 'pods', this.runPod);
    this.watch('/api/v1', 'persistentvolumeclaims', this.bindClaim);
    this.watch('/api/v1', 'services', this.giveAddress);
  }

  jobsStartedIn(namespace: string) {
    return [...this.startedJobs.values()].flatMap((one) => (one.startsWith(`${namespace}/`) ? one.split('/')[1] : []));
  }

  stop() {
    this.stopping.abort();
  }

  private async rollOut({ kind, metadata, spec: { replicas, template }, status }: any, path: string) {
    if (status?.observedGeneration === metadata.generation || hasBrokenImage(template.spec)) return;
    const counts = { replicas, readyReplicas: replicas, availableReplicas: replicas };
    await this.setStatus(path, metadata, {
      observedGeneration: metadata.generation,
      ...counts,
      ...(kind === 'ReplicaSet' ? { fullyLabeledReplicas: replicas } : { updatedReplicas: replicas }),
      ...(kind === 'Deployment' ? { conditions: conditions('Available', 'Progressing') } : {}),
    });
  }

  private async runOnEachNode({ metadata, status }: any, path: string) {
    if (status?.observedGeneration === metadata.generation) return;
    const { length: nodes } = (await this.cluster.call('GET', '/api/v1/nodes')).items;
    await this.setStatus(path, metadata, {
      observedGeneration: metadata.generation,
      desiredNumberScheduled: nodes,
      currentNumberScheduled: nodes,
      updatedNumberScheduled: nodes,
      numberReady: nodes,
      numberAvailable: nodes,
    });
  }

  private async finishJob({ metadata, spec, status }: any, path: string) {
    if (spec.suspend || status?.startTime) return;
    const name = `${metadata.namespace}/${metadata.name.replace(/-[0-9a-f]{8}$/, '')}`;
    this.startedJobs.set(metadata.uid, name);
    const now = new Date().toISOString();
    const outcome = this.failingJobs.test(name)
      ? { failed: 1, conditions: conditions('FailureTarget', 'Failed') }
      : { completionTime: now, succeeded: 1, conditions: conditions('SuccessCriteriaMet', 'Complete') };
    await this.setStatus(path, metadata, { startTime: now, ...outcome });
  }

  private async runPod({ metadata, spec, status }: any, path: string) {
    // By now another pod may have its name.
    const removal = { gracePeriodSeconds: 0, preconditions: { uid: metadata.uid } };
    if (metadata.deletionTimestamp) return void (await this.cluster.call('DELETE', path, removal));
    if (status.phase !== 'Pending' || hasBrokenImage(spec)) return;
    const outcome =
      spec.restartPolicy === 'Always'
        ? { phase: 'Running', conditions: conditions('PodScheduled', 'Initialized', 'ContainersReady', 'Ready') }
        : { phase: 'Succeeded' };
    await this.setStatus(path, metadata, outcome, 'kubelet');
  }

  /** As in any cluster, a claim stays pending unless its class has a provisioner. */
  private async bindClaim({ metadata, spec, status }: any, path: string) {
    if (status.phase !== 'Pending' || metadata.deletionTimestamp || !spec.storageClassName) return;
    const { name, namespace, uid } = metadata;
    const { accessModes, storageClassName, volumeMode, volumeName = `pvc-${uid}` } = spec;
    const storageClass = await this.cluster.call('GET', `/apis/storage.k8s.io/v1/storageclasses/${storageClassName}`);
    if (!storageClass || storageClass.provisioner === 'kubernetes.io/no-provisioner') return;
    const capacity = spec.resources.requests;
    const volume = `/api/v1/persistentvolumes/${volumeName}`;
    if (!(await this.cluster.call('GET', volume))) {
      const { provisioner: driver, reclaimPolicy: persistentVolumeReclaimPolicy } = storageClass;
      await this.cluster.call('POST', '/api/v1/persistentvolumes?fieldManager=csi-provisioner', {
        metadata: { name: volumeName },
        spec: {
          ...{ accessModes, capacity, storageClassName, volumeMode, persistentVolumeReclaimPolicy },
          claimRef: { kind: 'PersistentVolumeClaim', name, namespace, uid },
          ...(driver.includes('/') ? { hostPath: { path: '/volume' } } : { csi: { driver, volumeHandle: uid } }),
        },
      });
    }
    await this.setStatus(volume, {}, { phase: 'Bound' });
    const annotations = {
      'pv.kubernetes.io/bind-completed': 'yes',
      'volume.kubernetes.io/storage-provisioner': storageClass.provisioner,
    };
    await this.patch(path, { metadata: { uid, annotations }, spec: { volumeName } });
    await this.setStatus(path, metadata, { phase: 'Bound', accessModes, capacity });
  }

  private async giveAddress({ metadata, spec, status }: any, path: string) {
    const { resourceVersion, finalizers = [] } = metadata;
    const isWanted = spec.type === 'LoadBalancer' && !metadata.deletionTimestamp;
    if (isWanted !== finalizers.includes(LOAD_BALANCER_FINALIZER)) {
      const others = finalizers.filter((one: string) => one !== LOAD_BALANCER_FINALIZER);
      const next = isWanted ? [...others, LOAD_BALANCER_FINALIZER] : others;
      await this.patch(`${path}/status`, { metadata: { resourceVersion, finalizers: next } });
    } else if (isWanted && !status.loadBalancer.ingress) {
      const ip = `127.200.0.${(this.addresses++ % 250) + 1}`;
      await this.setStatus(path, metadata, { loadBalancer: { ingress: [{ ip }] } });
    }
  }

  private setStatus(path: string, { uid }: any, status: object, manager?: string) {
    return this.patch(`${path}/status`, { metadata: { uid }, status }, manager);
  }

  private patch(path: string, body: object, manager = 'kube-controller-manager') {
    return this.cluster.call('PATCH', `${path}?fieldManager=${manager}`, body);
  }

  /** A watch begins with all that exists, so starting it again repeats what has failed. */
  private async watch(api: string, resource: string, act: (object: any, path: string) => Promise<void>) {
    const { signal } = this.stopping;
    const onEvent = async (line: string) => {
      const { type, object } = JSON.parse(line);
      if (type !== 'ADDED' && type !== 'MODIFIED') return;
      await act.call(
        this,
        object,
        `${api}/namespaces/${object.metadata.namespace}/${resource}/${object.metadata.name}`,
      );
    };
    while (!signal.aborted) {
      try {
        const response = await this.cluster.open(`${api}/${resource}?watch=1&resourceVersion=0`, signal);
        createInterface({ input: response })
          .on('line', (line) => onEvent(line).catch(() => response.destroy()))
          .on('error', () => undefined);
        await once(response, 'close');
      } catch {
        // The server is starting or stopping.
      }
      await sleep(200, undefined, { ref: false });
    }
  }
}
