import type { Chart } from 'cdk8s';
import { cdk8s } from '../../constructs/cdk8s';
import type { AddonContext, AddonDefinition, AddOptions, ClusterFacts } from '../../constructs/contract';
import { objectsUnder, type TreeObject } from '../../constructs/tree';
import type { HelmContext } from '../../helm/chart/context';
import { Releases } from '../../helm/releases';
import { formatKey, kindOf, type ObjectKey } from '../../kubernetes/objects/identity';
import type { Fields, KubeObject } from '../../kubernetes/objects/object';
import { asObject, parseManifests } from '../../kubernetes/yaml/manifest';
import { type Consumer, targetOf } from '../../model/consumer';
import type { Declaration, ImportedFrom, TerraformExtras } from '../../model/declaration';
import type { AddonSource } from '../../model/desired';
import { error, type Problem, warning } from '../../model/problem';
import { midSentence } from '../../plan/capabilities/provision';
import { refuseMissingInputs } from '../../secrets/inputs/stand-ins';
import { withoutCredentials } from '../../sources/download';
import type { Pin } from '../../sources/pinned';
import type { Sources } from '../../sources/resolver';
import { resolveInCluster } from '../../support/cluster-path';
import { listOf } from '../../support/text';
import { decodeText } from '../../support/text-file';
import { asCustomized, type Customization } from '../objects/customize';
import type { Inspection } from './inspection';
import { apisRequiredBy, type Definer } from './required-apis';

export interface Added extends TreeObject, Pick<Declaration, 'isMadeInCode'> {
  readonly options: AddOptions;
}

/** The output that this run replaces. */
export interface EarlierOutput {
  /** For an object with generated values that the cluster is not seen to have. */
  find(key: ObjectKey, inspection: Inspection): Promise<KubeObject | undefined>;
}

/** What all addons of one platform render against. */
export interface RenderInputs {
  readonly inspection: Inspection;
  readonly consumer: Consumer;
  /** Whether the plan covers an addon. */
  readonly isChosen: (addon: string) => boolean;
  readonly customizationOf?: (addon: string) => Customization | undefined;
  /** The CRDs of the addons so far, with what each provides and requires. */
  readonly definers: Definer[];
  readonly directory: string;
  /** What `{cluster}` stands for in a path. */
  readonly clusterName?: string;
  readonly resolver: Sources;
  /** Only when the plan is written as files. */
  readonly lastOutput?: EarlierOutput;
  /** The facts of each capability that an addon has provided so far. */
  readonly provided: Map<string, Fields>;
}

export function capabilityIn({ provided, inspection }: RenderInputs, name: string): Fields | undefined {
  const facts = provided.get(name) ?? inspection.facts.find(name)?.facts;
  // The provider may be an addon that was not chosen, and was rendered without its inputs.
  refuseMissingInputs(facts);
  return facts;
}

/** Where in an addon one of its functions runs: in the addon itself, or in one that it includes. */
export interface Frame {
  readonly options: unknown;
  readonly givenOptions: readonly string[];
  /** In an included addon: its name. Its options are then the includer's choice, and not the user's. */
  readonly part?: string;
  /** @default the inspected one */
  readonly cluster?: ClusterFacts;
  /** In `reuse`: what is reused, for people. */
  readonly provider?: string;
  /** Added to the order of its objects. */
  readonly shift: number;
  readonly include: (definition: AddonDefinition, options: unknown, order: number) => Promise<void>;
}

/** The declared addon that is being rendered. */
export interface Renderer {
  readonly name: string;
  readonly addonId: string;
  readonly requires: () => readonly string[];
  readonly importedFrom?: ImportedFrom;
}

const ASK_ITS_OWNER = 'Ask its owner for those settings. They still count on a cluster where the addon is installed.';

/** Collects what one addon declares. */
export class Rendering {
  readonly added: Added[] = [];
  /** The charts that it was given as `context.scope`. */
  readonly scopes: Chart[] = [];
  readonly expected: KubeObject[] = [];
  readonly terraform: TerraformExtras[] = [];
  readonly files: Record<string, string> = {};
  readonly problems: Problem[] = [];
  readonly sources: AddonSource[] = [];
  readonly releases: Releases;
  readonly emptyFiles: string[] = [];
  private readonly addon: Renderer;
  private readonly setting: RenderInputs;

  constructor(addon: Renderer, setting: RenderInputs) {
    this.addon = addon;
    this.setting = setting;
    const { name, addonId, importedFrom } = addon;
    const [isEmitted, isChosen] = [!setting.consumer.runsOperations, setting.isChosen(name)];
    this.releases = new Releases({ addon: name, addonId, importedFrom, isEmitted, isChosen }, setting.inspection, this);
  }

  /** Calls one of the addon's functions with a context, and takes in the constructs that it leaves in its scope. */
  async run<Result>(
    { options, givenOptions, part, cluster, provider = 'the existing installation', shift, include }: Frame,
    call: (context: AddonContext<unknown>) => Result,
  ): Promise<Awaited<Result>> {
    const { setting } = this;
    const { name, addonId, requires } = this.addon;
    let scope: Chart | undefined;
    const add: AddonContext<unknown>['add'] = (objects, handling = {}) => {
      const shifted = { ...handling, order: (handling.order ?? 0) + shift };
      for (const item of objects) {
        const placed =
          'kind' in item || !('object' in item) ? { object: item, place: `addon ${name}`, isMadeInCode: true } : item;
        this.added.push({ ...placed, object: asObject(placed.object, placed.place), options: shifted });
      }
    };
    const fetch = (pin: Pin): Promise<Buffer> => {
      this.sources.push({ type: 'download', url: withoutCredentials(pin.url), sha256: pin.sha256 });
      return setting.resolver.file(pin);
    };
    const context: AddonContext<unknown> & Pick<HelmContext, 'releases' | 'customize' | 'resolver'> = {
      name,
      options,
      givenOptions,
      get cluster(): ClusterFacts {
        return cluster ?? setting.inspection.facts;
      },
      target: targetOf(setting.consumer),
      portable: !setting.consumer.knowsCluster,
      isApplied: setting.consumer.runsOperations && !setting.consumer.usesTerraform,
      get scope(): Chart {
        const { App, Chart } = cdk8s();
        return (scope ??= new Chart(new App(), name));
      },
      add,
      namespace: (namespace, labels) => {
        add([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, labels } }], {
          merge: true,
          onExisting: 'reuse',
        });
      },
      include: (addon, inner, order = 0) => include(addon.definition as AddonDefinition, inner, order),
      expect: (objects) => void this.expected.push(...objects),
      terraform: (extras) => void (setting.consumer.usesTerraform && this.terraform.push(extras)),
      file: (fileName, content) => void (this.files[fileName] = content),
      provide: (capability, facts) => void setting.provided.set(capability, facts),
      capability: (capability) => capabilityIn(setting, capability),
      warn: (...details) => void this.problems.push(warning(...details)),
      warnOfIgnoredOptions: (ignored, remedy = ASK_ITS_OWNER) => {
        if (ignored.length === 0) return;
        const reuses = `The addon ${name} reuses ${midSentence(provider)}`;
        const message = part
          ? `${reuses} for its part ${part}, so what it sets in that part's ${listOf(ignored)} has no effect.`
          : `${reuses}, so it ignores ${listOf(ignored)}.`;
        // A part's own remedy may name options that the user cannot set.
        this.problems.push(warning('options-ignored', message, part ? ASK_ITS_OWNER : remedy));
      },
      noteEmptyFiles: (paths) => void this.emptyFiles.push(...paths),
      block: (...details) => void this.problems.push(error(...details)),
      lookUp: (query) => setting.inspection.lookUp(query, addonId),
      lastOutput: async (kind, objectName, namespace) =>
        setting.lastOutput?.find(formatKey({ kind, namespace, name: objectName }), setting.inspection),
      requiredApis: () => apisRequiredBy(requires(), setting.definers),
      takeOverRelease: (release, namespace, onlyIfBegun = false) =>
        this.releases.takeOver({ name: release, namespace }, onlyIfBegun),
      releases: this.releases,
      resolver: setting.resolver,
      customize: (object, namespace) =>
        asCustomized(
          object,
          namespace,
          setting.customizationOf?.(name) ?? {},
          setting.inspection.cluster.knownCrdOf(kindOf(object)),
        ),
      fetch,
      fetchManifests: async (pin) => {
        const source = withoutCredentials(pin.url);
        return parseManifests(decodeText(await fetch(pin), source), source);
      },
      resolvePath: (given) => resolveInCluster(given, setting.directory, setting.clusterName),
    };
    const result = await call(context);
    if (scope) {
      add(objectsUnder(scope));
      this.scopes.push(scope);
    }
    return result;
  }
}
