import { join } from 'node:path';
import * as yaml from 'yaml';
import { z } from 'zod';
import { ConfigFile } from '../lib/config/file';
import { Passwords } from '../lib/secrets/passwords';
import { configMap } from './support/objects';
import { scratch } from './support/scratch';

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

test('a config with thousands of faults is parsed once to place them, and the first hundred are shown', () => {
  const file = new ConfigFile(join(scratch({ 'config.json': { addons: Array(2000).fill({}) } }), 'config.json'));
  const parse = jest.spyOn(yaml.Parser.prototype, 'parse');
  const schema = z.object({ addons: z.array(z.object({ use: z.string() })) });
  expect(() => file.parse(schema, 'Correct it.')).toThrow(
    /addons\[99\]\.use.*\nThese are the first 100 of 2000 faults/,
  );
  expect(parse).toHaveBeenCalledTimes(1);
});
