import { refuseOldHelm } from '../../lib/helm/program/too-old';

const result = (stdout: string, stderr = '') => ({ ok: stderr === '', stdout, stderr }) as any;

// As Helm 3.9 prints them.
test.each([
  [result('---\n# Source: crds/widget.yaml\nkind: CustomResourceDefinition\n'), "tell a chart's crds/"],
  [result('', 'Error: unknown flag: --take-ownership\n'), 'eject a chart'],
  [result('', 'Error: unknown flag: --plain-http\n'), 'reach a registry'],
  [result('', 'Error: invalid argument "server" for "--dry-run" flag: strconv.ParseBool\n'), 'render this chart'],
])('a Helm that is too old is named as the cause: %#', (printed, purpose) => {
  expect(() => refuseOldHelm(printed)).toThrow(`The helm on your PATH is too old to ${purpose}`);
});

test.each(['shop/crds/widget.yaml', 'crds/crds/widget.yaml', 'crds/templates/widget.yaml'])('%s is fine', (source) => {
  const printed = result(`---\n# Source: ${source}\n`);
  expect(refuseOldHelm(printed)).toBe(printed);
});
