import type { NameReference, ObjectView } from './common';

export interface PersistentVolumeClaim extends ObjectView {
  readonly spec?: ClaimSpec;
}

export interface ClaimTemplate {
  readonly metadata?: { readonly name?: string };
  readonly spec?: ClaimSpec;
}

export interface ClaimSpec {
  readonly storageClassName?: string;
  readonly volumeAttributesClassName?: string;
  readonly volumeName?: string;
}

export interface PersistentVolume extends ObjectView {
  readonly spec?: {
    readonly storageClassName?: string;
    readonly claimRef?: NameReference;
    readonly csi?: { readonly driver?: string };
  };
  readonly status?: { readonly phase?: string };
}

export interface StorageClass extends ObjectView {
  readonly provisioner?: string;
}
