import fc from 'fast-check';
import { withoutRepeats } from '../../lib/kubernetes/objects/repeats';
import { deployment } from '../support/objects';

const containerOf = (object: any) => object.spec.template.spec.containers[0];

/** The variables as the kubelet works them out. */
function environmentOf(env: any[]) {
  const values: Record<string, string> = {};
  for (const { name, value = '', valueFrom } of env) {
    values[name] = valueFrom
      ? `<${valueFrom.secretKeyRef.key}>`
      : value.replace(/\$\$|\$\(([^)]*)\)/g, (all, read) => (read === undefined ? '$' : (values[read] ?? all)));
  }
  return values;
}

test('each variable is named once, and has the value that the kubelet would have given it', () => {
  const name = fc.constantFrom('A', 'B', 'C');
  const value = fc.array(fc.constantFrom('x', 'y', '$(A)', '$(B)', '$(C)', '$$(A)', '$$'), { maxLength: 3 });
  const variable = fc.oneof(
    fc.record({ name, value: value.map((parts) => parts.join('')) }),
    fc.record({
      name,
      valueFrom: fc.constantFrom('one', 'two').map((key) => ({ secretKeyRef: { name: 'keys', key } })),
    }),
  );
  fc.assert(
    fc.property(fc.array(variable, { maxLength: 7 }), (env) => {
      const merged = withoutRepeats(deployment('web', { env }));
      const names = containerOf(merged).env.map((one) => one.name);
      expect(new Set(names).size).toBe(names.length);
      expect(environmentOf(containerOf(merged).env)).toMatchObject(environmentOf(env));
      expect(withoutRepeats(merged)).toBe(merged);
    }),
    { seed: 3, numRuns: 2000 },
  );
});

test('a port is merged by number and protocol, unless it is bound to two ports of the host', () => {
  const merged = (...ports: object[]) => containerOf(withoutRepeats(deployment('web', { ports }))).ports;
  const dns = [{ containerPort: 53 }, { containerPort: 53, protocol: 'UDP' }];
  expect(merged(...dns, { containerPort: 53, name: 'dns' })).toEqual([{ containerPort: 53, name: 'dns' }, dns[1]]);
  expect(merged({ containerPort: 80, hostPort: 80 }, { containerPort: 80, hostPort: 8080 })).toHaveLength(2);
});

test('malformed lists are left for the field check', () => {
  const object = deployment('web', { env: ['A', 'A', {}, {}], ports: 'many' });
  expect(withoutRepeats(object)).toBe(object);
});
