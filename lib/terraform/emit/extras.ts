import type { Fields } from '../../kubernetes/objects/object';
import type { Plan } from '../../model/plan';
import { literal } from './expression';
import type { Stack } from './stack';

export interface GuardKeys {
  readonly keys: readonly string[];
  /** Expressions for the keys of resources that a `-var` imports. */
  readonly conditional: readonly string[];
}

/** Adds what addons need outside the cluster. What is imported was there before us, so it joins the guard. */
export function addExtras(stack: Stack, { addons, inventory: { imported } }: Plan): GuardKeys {
  const declared = new Set<string>();
  const conditional: string[] = [];
  for (const { providers, data = {}, resources = [] } of addons.flatMap(({ terraform }) => terraform)) {
    Object.assign(stack.providers, providers);
    for (const [type, sources] of Object.entries(data)) {
      for (const [name, body] of Object.entries(sources)) stack.dataSource(type, name, stack.value(body));
    }
    for (const { type, name, arguments: body, importId } of resources) {
      const isImported = Object.hasOwn(imported, `${type}.${name}`);
      const enabled = stack.toggle(
        `enable_${type}_${name}`,
        true,
        `Manage ${type}.${name}. False deletes it, unless it was imported.`,
      );
      const address = stack.resource(type, name, {
        count: stack.countIf(enabled),
        ...(stack.value(body) as Fields),
        lifecycle: isImported ? { prevent_destroy: true } : undefined,
      });
      declared.add(address);
      if (importId === undefined) continue;
      const importing = stack.toggle(
        `import_${type}_${name}`,
        isImported,
        `Import ${type}.${name}, and guard it against deletion.`,
      );
      stack.importIf([importing, enabled], address, importId);
      conditional.push(`${importing} && ${enabled} ? ${literal([address])} : []`);
    }
  }
  for (const address of Object.keys(imported)) if (!declared.has(address)) stack.forget(address);
  return { keys: Object.keys(imported), conditional };
}
