import { existsSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { readInventory } from '../../cluster/inventory/format';
import { clusterOf } from '../../cluster/snapshot/cluster';
import { releaseRecordedIn } from '../../helm/records/own-objects';
import { digestOf } from '../../kubernetes/objects/digest';
import { describeKey, formatKey, type ObjectKey } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { toYaml } from '../../kubernetes/yaml/write';
import { type Inventory, inventoryName, isManaged } from '../../model/inventory';
import type { Plan } from '../../model/plan';
import { emptyCluster } from '../../model/snapshot';
import { isManagedStep } from '../../model/step';
import type { Inspection } from '../../render/addons/inspection';
import { registerSecretsOf } from '../../secrets/classifier';
import { BrownfieldError } from '../../support/errors';
import { type OutputFile, signatureOf, writeOutput } from '../files/output';
import { fileNamePart } from '../files/side-files';
import { inYamlOutput } from './read-back';
import { manifestsOf } from './stages';

/** "cdk8s synth" empties its folder before it runs the app, so what must be read again is copied here. */
const COPIES = '.brownfield/last-output';

export type StackReader = (folder: string, key: ObjectKey) => KubeObject | undefined;

/** What the last run wrote. Until a cluster is seen to have an object, the values that were generated for it are only there. */
export class LastOutput {
  private readonly platform: string;
  private readonly readStack?: StackReader;
  private readonly folder: string;
  private readonly isCopy: boolean;
  private readonly asked = new Set<ObjectKey>();

  /** @param readStack For Terraform output. */
  constructor(platform: string, outdir: string, readStack?: StackReader) {
    const emptied = process.env.CDK8S_OUTDIR;
    const within = emptied === undefined || readStack ? '..' : relative(emptied, outdir);
    this.platform = platform;
    this.readStack = readStack;
    this.isCopy = !within.startsWith('..');
    this.folder = this.isCopy ? join(COPIES, platform, within) : outdir;
  }

  /** For an object that the cluster is not seen to have, or the record of a chart's next revision. */
  async find(key: ObjectKey, { cluster, ownership, source }: Inspection): Promise<KubeObject | undefined> {
    this.asked.add(key);
    const isLive = source.list !== undefined;
    const wasApplied = isListed(key, ownership.inventory);
    // Whoever deletes an object that was applied gets new values, as from "apply".
    const isDeleted = isLive && wasApplied && !releaseRecordedIn(key);
    if (isDeleted || this.isForAnother(cluster.snapshot.cluster.id)) return undefined;
    const object = await this.read(key);
    if (object && !object.metadata.withheld) {
      registerSecretsOf([object]);
      return object;
    }
    if (isLive || wasApplied || !(object ?? isListed(key, await this.inventory(ownership.platform)))) return undefined;
    throw new BrownfieldError(
      `The output in ${this.folder} was made when ${describeKey(key)} existed, and this one would give it new generated values.`,
      'Use a snapshot that shows it, or plan against the live cluster. For another cluster, choose another output folder.',
    );
  }

  /** For output that a GitOps tool delivers: it would give the first cluster the other one's passwords. */
  refuseAnotherCluster({ clusterId }: Plan): void {
    if (!this.isForAnother(clusterId)) return;
    throw new BrownfieldError(
      `The output in ${this.folder} is delivered to another cluster, and has passwords that were generated for that one. Nothing was written.`,
      `Check the kubeconfig and its context, or choose another output folder. If this cluster replaces that one, delete ${join(this.folder, this.stampName)}.`,
    );
  }

  /**
   * Notes what the next run needs to know of this one, if it has generated values.
   * @param encrypted The files that sops made.
   */
  remember(plan: Plan, encrypted?: ReadonlyMap<ObjectKey, OutputFile>): void {
    const isGenerating = plan.steps.some((step) => isManagedStep(step) && step.declaration.handling.isGenerated);
    if (this.asked.size === 0 && !isGenerating) return;
    const { platform } = this;
    const signed = (text: string): string => `# ${signatureOf(platform)}\n${text}`;
    const copies = (this.isCopy ? manifestsOf(plan) : [])
      .filter(({ step }) => this.asked.has(step.key))
      .map(({ step: { key }, object }): OutputFile => {
        const path = `${fileNamePart(object.metadata.name)}-${digestOf(key, 8)}.k8s.yaml`;
        return {
          path,
          content: encrypted?.get(key)?.content ?? signed(toYaml(object)),
          holdsSecrets: !encrypted?.has(key),
        };
      });
    const stamp =
      plan.clusterId === undefined ? [] : [{ path: this.stampName, content: signed(`${plan.clusterId}\n`) }];
    const folders = this.isCopy && this.isForAnother(plan.clusterId) ? ['.'] : [];
    writeOutput(this.folder, { platform, files: [...copies, ...stamp], folders });
  }

  /** Holds the id of the cluster that the output is for. */
  private get stampName(): string {
    return `.${this.platform}.cluster`;
  }

  /** Two clusters must never be given the same generated password. */
  private isForAnother(clusterId: string | undefined): boolean {
    const file = join(this.folder, this.stampName);
    return clusterId !== undefined && existsSync(file) && !readFileSync(file, 'utf8').includes(clusterId);
  }

  private async read(key: ObjectKey): Promise<KubeObject | undefined> {
    const { folder, platform, readStack } = this;
    return readStack ? readStack(folder, key) : inYamlOutput(folder, platform, key);
  }

  /** YAML leaves out a Secret whose values it must not write, and only its inventory tells of it. */
  private async inventory(identity: Plan['platform']): Promise<Inventory | undefined> {
    const key = formatKey({
      kind: 'ConfigMap',
      namespace: identity.inventoryNamespace,
      name: inventoryName(identity.name),
    });
    const stored = this.readStack ? undefined : await this.read(key);
    return stored && readInventory(clusterOf({ ...emptyCluster(), objects: [stored] }), identity);
  }
}

function isListed(key: ObjectKey, inventory: Inventory | undefined): boolean {
  const entry = inventory?.objects[key];
  return entry !== undefined && isManaged(entry);
}
