import { hasByDefault } from '../../cluster/snapshot/distribution';
import {
  HOSTED_STORAGE_DRIVERS,
  MIGRATED_PROVISIONERS,
  STORAGE_DRIVER_IMAGES,
} from '../../cluster/snapshot/known-controllers';
import { CSI_DRIVER, isDefaultClass, STORAGE_CLASS } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import { asText } from '../../kubernetes/views/tolerant';
import { byText } from '../../support/text';
import type { ClusterState } from '../planned-cluster';
import { knownImage } from './knowledge';
import type { Provision } from './provision';

/** What provisions a class's volumes; undefined if nothing does. */
export function provisionerOf(state: ClusterState, storageClass: KubeObject): Provision | undefined {
  const named = asText(storageClass.provisioner) ?? '';
  const driver = MIGRATED_PROVISIONERS.get(named) ?? named;
  const className = storageClass.metadata.name;
  const provision = {
    provider: `StorageClass ${className} (${driver})`,
    evidence: storageClass,
    facts: { className, provisioner: driver },
  };
  // Where its image is known, that is the proof, since a CSIDriver object outlives an uninstall.
  const image = knownImage(state.knownAddons, 'storageDriver', driver) ?? STORAGE_DRIVER_IMAGES.get(driver);
  const isRegistered = state.list(CSI_DRIVER).some(({ metadata }) => metadata.name === driver);

  if (image && state.running(image).length > 0) return provision;
  if (image) return state.isPromised(CSI_DRIVER, driver) ? provision : undefined;
  if (isRegistered) return provision;
  const hosted = HOSTED_STORAGE_DRIVERS.get(driver);
  if (hosted) {
    const isOn = state.list('Node').some(({ metadata }) => metadata.labels?.[hosted.label] === hosted.value);
    return isOn ? provision : undefined;
  }
  if (MIGRATED_PROVISIONERS.has(named)) return undefined;
  const isStatic = driver === 'kubernetes.io/no-provisioner';
  return {
    ...provision,
    doubt: isStatic ? 'it binds only volumes that already exist' : `its provisioner was not found in the cluster`,
  };
}

/** Of several default classes, Kubernetes takes the newest; a snapshot has no dates, so this takes the first by name. */
function defaultClassOf(state: ClusterState): KubeObject | undefined {
  return state
    .list(STORAGE_CLASS)
    .filter(isDefaultClass)
    .sort((left, right) => byText(left.metadata.name, right.metadata.name))[0];
}

export function findDefaultStorage(state: ClusterState): Provision | undefined {
  const storageClass = defaultClassOf(state);
  if (storageClass) return provisionerOf(state, storageClass);
  if (!state.isNotYetCreated || !hasByDefault(state.distribution, 'default storage class')) return undefined;
  return {
    provider: `The default class of ${state.distribution ?? ''}`,
    facts: {},
    doubt: 'the cluster has not been inspected',
  };
}

/** Why a claim that names no class would stay pending. */
export function whyNoDefaultStorage(state: ClusterState): string {
  const describe = ({ metadata, provisioner }: KubeObject): string => `${metadata.name} (${String(provisioner)})`;
  const defaultClass = defaultClassOf(state);
  if (defaultClass) return `the default StorageClass ${describe(defaultClass)} has no driver`;
  const withoutDriver = state.list(STORAGE_CLASS).filter((storageClass) => !provisionerOf(state, storageClass));
  const others = withoutDriver.map((storageClass) => `The class ${describe(storageClass)} has no driver`);
  return ['there is no default StorageClass', ...others].join('. ');
}
