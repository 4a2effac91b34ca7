import type { IConstruct } from 'constructs';
import type { OutputTarget } from '../model/declaration';
import { refuseMissingInputs } from '../secrets/inputs/stand-ins';

const NEEDED = 'brownfield.neededInputs';
const SOPS_REFUSAL = 'brownfield.sopsRefusal';

/**
 * A platform or an addon cannot be planned if one of these settings holds an input that is missing.
 * @param target The only one that needs them.
 */
export function needInputsIn(construct: IConstruct, settings: unknown, target?: OutputTarget): void {
  // A function, which is not written out with a construct's metadata.
  construct.node.addMetadata(NEEDED, () => ({ settings, target }));
}

/** @param addons Those that the plan is for, if not all. */
export function checkNeededInputs(platform: IConstruct, target: OutputTarget, addons?: readonly string[]): void {
  const chosen = platform.node.children.filter(({ node }) => addons?.includes(node.id) ?? true);
  const needs = [platform, ...chosen]
    .flatMap(({ node }) => node.metadata)
    .filter(({ type }) => type === NEEDED)
    .map(({ data }) => (data as () => { settings: unknown; target?: OutputTarget })());
  refuseMissingInputs(needs.filter((need) => (need.target ?? target) === target).map(({ settings }) => settings));
}

/** @param file The team's file that declares the addon. */
export function withholdSopsKeys(addon: IConstruct, file: string): void {
  addon.node.addMetadata(SOPS_REFUSAL, file);
}

/** The team's file, if the addon may not use your keys. */
export function fileWithoutSopsKeys(addon: IConstruct): string | undefined {
  return addon.node.metadata.find(({ type }) => type === SOPS_REFUSAL)?.data as string | undefined;
}
