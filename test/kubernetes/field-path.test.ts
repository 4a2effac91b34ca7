import fc from 'fast-check';
import { anyField, formatPath, isWithin, parsePath, pathsMatching } from '../../lib/kubernetes/objects/field-path';

const step = fc.oneof(fc.string(), fc.constantFrom('spec', 'a.b', '*', '[0]', 'x=y', '0'), fc.nat(20));

test('a printed path reads back as it was', () => {
  fc.assert(fc.property(fc.array(step), (path) => expect(parsePath(formatPath(path))).toEqual(path)));
});

test('a printed path is within another only if it leads through it', () => {
  const few = fc.array(fc.constantFrom('a', 'ab', 'a.b', 1, 10), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(few, few, (path, parent) => {
      expect(isWithin(formatPath(path), formatPath(parent))).toBe(parent.every((one, index) => path[index] === one));
    }),
  );
});

test.each([
  ['ports[1].name', [1]],
  ['ports[*].name', [0, 1]],
  ['ports[].name', [0, 1]],
  ['ports[port=53,protocol=UDP].name', [1]],
  ['ports[port=80].name', []],
])('%s finds its items', (pattern, positions) => {
  const ports = [
    { port: 53, protocol: 'TCP' },
    { port: 53, protocol: 'UDP' },
  ];
  expect(pathsMatching(pattern, { ports })).toEqual(positions.map((index) => ['ports', index, 'name']));
});

test.each([
  ['spec.ports.port', ['spec', 'ports', 0, 'port'], true],
  ['spec.ports', ['spec', 'ports', 0, 'port'], false],
  ['ports.port', ['spec', 'ports', 0, 'port'], false],
  ['**.ports.port', ['spec', 'ports', 0, 'port'], true],
  ['**.spec.type', ['spec', 'type'], true],
  ['spec.**', ['spec', 'ports', 0], true],
  ['**.defaultMode', ['metadata', 'labels', 'app.defaultMode'], false],
])('the table entry %s, asked for %j, says %s', (pattern, path, isFound) => {
  expect(anyField(pattern)(path)).toBe(isFound);
});
