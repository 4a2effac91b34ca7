import type { IConstruct } from 'constructs';
import type { OutputTarget } from '../model/declaration';
import { refuseMissingInputs } from '../secrets/inputs/stand-ins';

const NEEDED = 'brownfield.neededInputs';
const SOPS_REFUSAL = 'brownfield.sopsRefusal';

/**
 * The platform cannot be planned if one of these settings holds an input that is missing.
 * @param target The only one that needs them.
 */
export function needInputsIn(platform: IConstruct, settings: unknown, target?: OutputTarget): void {
  platform.node.addMetadata(NEEDED, { settings, target });
}

export function checkNeededInputs(platform: IConstruct, target: OutputTarget): void {
  const needs = platform.node.metadata
    .filter(({ type }) => type === NEEDED)
    .map(({ data }) => data as { settings: unknown; target?: OutputTarget });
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
