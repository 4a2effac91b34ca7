import type { IConstruct } from 'constructs';
import { registerSecretInputs } from '../secrets/text/known';
import { currentScope, inScope, newScope, type SecretScope } from '../secrets/text/scope';

const INPUTS = 'brownfield.secretInputs';

const scopes = new WeakMap<IConstruct, SecretScope>();

/** Values that the platform's config takes from `$env` and `$file`. */
export function addSecretInputs(platform: IConstruct, values: readonly string[]): void {
  // A function, which is not written out with a construct's metadata.
  if (values.length > 0) platform.node.addMetadata(INPUTS, () => values);
}

/** Runs work in which the secret inputs are those of this platform, whatever else the process has loaded. */
export function withSecretsOf<Result>(platform: IConstruct, work: () => Result): Result {
  const scope = scopes.get(platform) ?? newScope();
  scopes.set(platform, scope);
  return inScope(scope, () => {
    registerSecretInputs(inputsOfConfig(platform));
    return work();
  });
}

/** The same for one addon's render, which the files that other addons read must not change. */
export function withSecretsOfAddon<Result>(addon: IConstruct, work: () => Result): Result {
  return inScope({ ...(currentScope() ?? newScope()), addonInputs: { values: new Set() } }, () => {
    registerSecretInputs(addon.node.scopes.flatMap(inputsOfConfig));
    return work();
  });
}

function inputsOfConfig({ node }: IConstruct): string[] {
  return node.metadata.filter(({ type }) => type === INPUTS).flatMap(({ data }) => (data as () => string[])());
}
