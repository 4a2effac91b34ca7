// "helm template" renders NOTES.txt, and does not print it. So Helm gets a copy of the chart that makes an object of it.

import { join } from 'node:path';
import { textAt } from '../../kubernetes/objects/object';
import { registerSecretsOf } from '../../secrets/classifier';
import { redactQuoted, redactText } from '../../secrets/text/mask';
import { MASK } from '../../secrets/text/shapes';
import { readChart, writeChart } from '../program/chart-files';
import { inPrivateFolder } from '../program/run';
import type { ChartOutput } from './output';

const NOTES = 'templates/NOTES.txt';
/** Helm renders it just before the notes, and so after the other templates. */
const CARRIER = `${NOTES}.yaml`;
const CARRIER_TEMPLATE = `apiVersion: v1
kind: ConfigMap
metadata: { name: brownfield.notes }
data: { notes: {{ include (print .Template.BasePath "/NOTES.txt") . | b64enc | quote }} }
`;
/**
 * Commands must stay usable. A shell's variable or substitution stands where a password would, and a Secret's key may
 * contain a value, as admin-password does "admin".
 */
const PART_OF_COMMAND = /((?<=[\s="']|-p)["']?\$(?:\(|\{?[A-Z][A-Z\d_]+\b\}?)["']?|(?<=\{\.data\.)[\w\\.-]+(?=\}))/;

/**
 * What Helm prints after an install or an upgrade, masked. As there, a subchart's notes are left out.
 * @param render Renders the chart at this path twice.
 */
export async function releaseNotes(
  chart: string | Buffer,
  render: (copy: string) => Promise<readonly ChartOutput[]>,
): Promise<string> {
  const { isFolder, files } = await readChart(chart);
  const notes = files.find(({ path }) => (isFolder ? path : path.replace(/^[^/]*\//, '')) === NOTES);
  if (!notes) return '';
  const carrier = { path: notes.path.replace(NOTES, CARRIER), bytes: Buffer.from(CARRIER_TEMPLATE) };
  const outputs = await inPrivateFolder(async (folder) =>
    render(join(folder, await writeChart({ isFolder, files: [...files, carrier] }, folder))),
  );
  registerSecretsOf(outputs.flatMap(({ objects }) => objects.map(({ object }) => object)));
  const [first = '', second = ''] = outputs.map(({ objects }) => {
    const carried = objects.find(({ template }) => template.endsWith(CARRIER))?.object;
    return Buffer.from(textAt(carried, 'data', 'notes') ?? '', 'base64').toString();
  });
  return maskedNotes(first, second);
}

/** @param other Another render. A word that it lacks was generated, and is not the one that the cluster has. */
export function maskedNotes(notes: string, other: string): string {
  const steady = new Set(other.match(/\S+/g));
  return redactText(notes.replace(/\S+/g, (word) => (steady.has(word) ? word : MASK)))
    .split(PART_OF_COMMAND)
    .map((part, index) => (index % 2 === 0 ? redactQuoted(part) : part))
    .join('')
    .replace(/^\s*\n/, '')
    .trimEnd();
}
