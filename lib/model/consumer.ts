import type { OutputTarget } from './declaration';

/** What the program that carries a plan out can do. The planner asks this, and never who it is. */
export interface Consumer {
  /** It writes under the platform's field manager. Files are applied under whichever their tool has. */
  readonly hasOurFieldManager: boolean;
  /** It takes fields from another manager before a write, so that the write can remove them. */
  readonly movesFields: boolean;
  /** Its first write removes what an earlier client-side apply set, unless the manifest repeats it. */
  readonly dropsClientSideFields: boolean;
  /** It sends defaults and others' fields back with each update, and so comes to hold them. */
  readonly resendsLiveFields: boolean;
  /** It tracks each object at an address, with settings that must not change from run to run. */
  readonly keepsState: boolean;
  /** It may delete whatever leaves its input, with no check, as Flux and Argo CD do. */
  readonly prunesUnchecked: boolean;
  /** It waits along any edge of the schedule, and can plan again afterwards. */
  readonly waits: boolean;
  /** It does more than write and delete objects: it detaches Secrets, hides Helm's records and runs delete hooks. */
  readonly runsOperations: boolean;
  /** It notes in the inventory what admission answered, and where the config lives. */
  readonly recordsRun: boolean;
  /** Objects pass through Terraform's provider, with its limits. It resolves references, and creates cloud resources. */
  readonly usesTerraform: boolean;
  /** It is given a plan for one cluster. Otherwise it decides by itself, on whichever cluster it meets. */
  readonly knowsCluster: boolean;
}

/** `brownfield apply`. */
export const EXECUTOR: Consumer = {
  hasOurFieldManager: true,
  movesFields: true,
  dropsClientSideFields: false,
  resendsLiveFields: false,
  keepsState: false,
  prunesUnchecked: false,
  waits: true,
  runsOperations: true,
  recordsRun: true,
  usesTerraform: false,
  knowsCluster: true,
};

/** kubectl, Flux or Argo CD. */
export const YAML_FILES: Consumer = {
  hasOurFieldManager: false,
  movesFields: false,
  dropsClientSideFields: true,
  resendsLiveFields: false,
  keepsState: false,
  prunesUnchecked: true,
  waits: false,
  runsOperations: false,
  recordsRun: false,
  usesTerraform: false,
  knowsCluster: true,
};

/** Terraform or cdktf, run by the user. */
export const TERRAFORM_FILES: Consumer = {
  hasOurFieldManager: true,
  movesFields: false,
  dropsClientSideFields: false,
  resendsLiveFields: true,
  keepsState: true,
  prunesUnchecked: false,
  waits: false,
  runsOperations: false,
  recordsRun: false,
  usesTerraform: true,
  knowsCluster: true,
};

export const PORTABLE_TERRAFORM: Consumer = { ...TERRAFORM_FILES, knowsCluster: false };

/** `brownfield apply --target terraform`. */
export const EXECUTOR_WITH_TERRAFORM: Consumer = { ...TERRAFORM_FILES, waits: true, runsOperations: true };

/** The same command, where it writes by itself what Terraform has left undone. */
export const EXECUTOR_AFTER_TERRAFORM: Consumer = { ...EXECUTOR, recordsRun: false, usesTerraform: true };

/** What addons and outputs call it. */
export function targetOf({ usesTerraform }: Consumer): OutputTarget {
  return usesTerraform ? 'terraform' : 'yaml';
}
