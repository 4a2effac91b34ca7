import { join } from 'node:path';
import { loadConfig } from 'brownfield';
import { loadFleet } from '../../lib/config/load';
import { scratch } from '../support/scratch';

const load = (text: string) => loadConfig(join(scratch({ 'brownfield.yaml': text }), 'brownfield.yaml'));
const withValues = (values: string, use = 'helm') =>
  `name: shop\nx-word: &word off\naddons:\n  - use: ${use}\n    with:\n      chart: ./shop\n      values: ${values}\n`;

test.each([
  [
    '{ public: no }',
    'public: no is ambiguous: here it is text, and in a values file it is false. Write false, or "no"',
  ],
  ['{ a: [{ b: Yes }] }', 'a[0].b: Yes is ambiguous: here it is text, and in a values file it is true.'],
  ['{ a: N }', 'a: N is ambiguous'],
  ['{ a: *word }', 'a: off is ambiguous'],
  ['{ on: push }', 'on: this key is ambiguous: in a values file Helm reads on as true. Write "on" in quotes'],
])('%s is refused with its place', async (values, message) => {
  for (const use of ['helm', 'cert-manager'])
    await expect(load(withValues(values, use))).rejects.toThrow(`brownfield.yaml:7: addons[0].with.values.${message}`);
});

test.each([
  '{ a: "no", b: \'yes\', c: !!str on, "y": 1, d: false, e: yEs, f: not on }',
  '{ mode: 0755, size: 1_000, time: 1:30, day: 2026-01-01 }',
])('%s means the same to Helm', async (values) => {
  await expect(load(withValues(values))).resolves.toBeDefined();
});

test('outside the values of a chart, such a word stays text', async () => {
  await expect(
    load('name: shop\naddons:\n  - use: helm\n    name: no\n    with: { chart: ./shop, namespace: no }\n'),
  ).resolves.toBeDefined();
});

test("in a cluster's overrides, that is the place", async () => {
  const overrides = '{ helm: { with: { values: { public: no } } } }';
  const config = `${withValues('{}')}clusters:\n  - { name: lab, context: lab, overrides: ${overrides} }\n`;
  await expect(loadFleet(join(scratch({ 'brownfield.yaml': config }), 'brownfield.yaml'))).rejects.toThrow(
    'brownfield.yaml:9: clusters[0].overrides.helm.with.values.public: no is ambiguous',
  );
});
