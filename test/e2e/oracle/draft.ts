import { stringify } from 'yaml';
import type { Dice } from './dice';

/** The name of a field that differs from render to render starts with this. */
export const GENERATED = 'generated-';
export const VERSION_LABEL = 'example.com/version';

const API_VERSIONS = {
  Deployment: 'apps/v1',
  Job: 'batch/v1',
  Role: 'rbac.authorization.k8s.io/v1',
  RoleBinding: 'rbac.authorization.k8s.io/v1',
  ValidatingWebhookConfiguration: 'admissionregistration.k8s.io/v1',
};

/** YAML in which a string that is all template actions stands unquoted. */
const template = (object: object) =>
  stringify(object, { lineWidth: 0, defaultStringType: 'QUOTE_SINGLE', defaultKeyType: 'PLAIN' }).replace(
    /'(\{\{.*\}\})'$/gm,
    '$1',
  );

export interface Hook {
  readonly kind: string;
  readonly events: string;
  readonly policy?: string;
  /** Its name ends in the revision's number. */
  readonly isNumbered: boolean;
}

/** One version of a chart and its user's values, while the features add to it. */
export class Draft {
  readonly files: Record<string, string> = {};
  readonly defaults: Record<string, unknown> = {};
  readonly dependencies: object[] = [];
  /** The user's values file, which is the same in every version. */
  readonly values: Record<string, unknown> = {};
  /** What the user changes from version to version. */
  readonly overrides: Record<string, unknown> = {};
  /** For `--set`, from the first time that Helm has the release. */
  readonly set: string[] = [];
  /** The data of the ConfigMap that the pods use. */
  readonly settings: Record<string, string> = {};
  readonly podAnnotations: Record<string, string> = {};
  readonly secretsOfPods: string[] = [];
  /** Objects of someone else's, which exist before the install. */
  readonly others: object[] = [];
  /** By the start of their names. */
  readonly hooks: Record<string, Hook> = {};
  tag = '1';

  /** @param id Unique in the cluster. */
  constructor(
    readonly id: string,
    readonly version: number,
  ) {}

  /** Whether something that comes and goes is in this version. */
  has(dice: Dice) {
    return dice.pick(['123', '123', '1', '12', '23', '2', '13', '3']).includes(String(this.version));
  }

  /** The choice of this version, which is often that of the one before. */
  varying<Item>(dice: Dice, items: readonly Item[]) {
    const choices = [dice.pick(items)];
    while (choices.length < 3) choices.push(dice.percent(50) ? dice.pick(items) : choices.at(-1)!);
    return choices[this.version - 1];
  }

  object(kind: string, name: string, { annotations, ...body }: Record<string, unknown> = {}) {
    const metadata = { name, labels: { [VERSION_LABEL]: '{{ .Chart.Version | quote }}' }, annotations };
    return template({ apiVersion: API_VERSIONS[kind] ?? 'v1', kind, metadata, ...body });
  }

  add(file: string, ...lines: string[]) {
    this.files[`templates/${file}.yaml`] = lines.map((line) => line.trimEnd()).join('\n') + '\n';
  }

  podSpec(name: string, container: object, rest: object = {}) {
    const containers = [{ name, image: `example.com/${this.id}/${name}:1`, ...container }];
    return { automountServiceAccountToken: false, containers, ...rest };
  }
}
