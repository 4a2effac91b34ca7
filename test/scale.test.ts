import { Passwords } from '../lib/adopt/project/passwords';
import { configMap } from './support/objects';

/** How often one text is searched for another, or cut, to sort a namespace of this size. */
function textOperationsFor(count: number) {
  const numbers = Array.from({ length: count }, (_, index) => String(index).padStart(4, '0'));
  const secrets = numbers.map((number) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: `login-${number}` },
    stringData: { password: `shop-${number}-Kq7` },
  }));
  const others = numbers.map((number) => configMap(`shop-${number}`, { greeting: `hello shop-${number}` }));
  const leaking = configMap('leaking', { greeting: 'hello shop-0007-Kq7' });
  let operations = 0;
  const { includes, startsWith, slice } = String.prototype;
  for (const [name, original] of Object.entries<any>({ includes, startsWith, slice })) {
    String.prototype[name] = function (...args) {
      operations++;
      return original.apply(this, args);
    };
  }
  let found;
  try {
    const passwords = new Passwords([...secrets, ...others, leaking]);
    found = [...others, leaking].filter((object) => passwords.areInObject(object));
  } finally {
    Object.assign(String.prototype, { includes, startsWith, slice });
  }
  expect(found).toEqual([leaking]);
  return operations;
}

test('an import of four times the objects and passwords is four times the work', () => {
  expect(textOperationsFor(400)).toBeLessThan(4.5 * textOperationsFor(100));
});
