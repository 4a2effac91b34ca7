import { describeKey, type ObjectKey } from '../../kubernetes/objects/identity';
import { resourceName } from './address';
import type { Stack } from './stack';

// The variables of one object. Users set them, so their names never change.

export function enableToggle(stack: Stack, key: ObjectKey, isRetained: boolean): string {
  const otherwise = isRetained ? 'It is retained, so Terraform refuses to delete it.' : 'False deletes it.';
  return stack.toggle(`enable_${resourceName(key)}`, true, `Manage ${describeKey(key)}. ${otherwise}`);
}

export function standbyToggle(stack: Stack, key: ObjectKey): string {
  const description = `Create ${describeKey(key)}, which is switched off. It is never imported.`;
  return stack.toggle(`enable_${resourceName(key)}`, false, description);
}

/** @param onlyIf What else the import depends on. */
export function importToggle(stack: Stack, key: ObjectKey, isOn: boolean, onlyIf?: string): string {
  const description = `Import ${describeKey(key)}${onlyIf ? `, if ${onlyIf}` : ''}.`;
  return stack.toggle(`import_${resourceName(key)}`, isOn, description);
}

export function labelToggle(stack: Stack, key: ObjectKey): string {
  const description = `Add the platform's labels to ${describeKey(key)}. False removes them.`;
  return stack.toggle(`label_${resourceName(key)}`, true, description);
}

export function upgradeToggle(stack: Stack, key: ObjectKey): string {
  const description = `Allow a change to ${describeKey(key)}. Review it with brownfield plan first.`;
  return stack.toggle(`upgrade_${resourceName(key)}`, false, description);
}
