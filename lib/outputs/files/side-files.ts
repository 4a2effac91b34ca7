import type { Plan } from '../../model/plan';
import { holdsSecretInput } from '../../secrets/inputs/stand-ins';
import { type OutputFile, signatureOf } from './output';

export function sideFolder(plan: Plan): string {
  return `files/${plan.platform.name}`;
}

/** Text that is safe as part of a file name, whatever the user called the thing. */
export function fileNamePart(name: string): string {
  return name
    .replace(/[^\w.-]+/g, '-')
    .replace(/^\.+/, '-')
    .slice(0, 80);
}

/** What addons write beside the stages, such as a playbook. */
export function sideFiles(plan: Plan): OutputFile[] {
  return plan.addons.flatMap(({ name: addon, files }) =>
    Object.entries(files).map(([name, content]) => ({
      path: `${sideFolder(plan)}/${fileNamePart(addon)}-${fileNamePart(name)}`,
      content: content.replace(/^(#!.*\n)?/, (shebang) => `${shebang}# ${signatureOf(plan.platform.name)}\n`),
      holdsSecrets: holdsSecretInput(content),
    })),
  );
}
