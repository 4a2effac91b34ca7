import { CarriedOver } from '../../lib/commands/rollback/carried-over';
import { withEncodedData } from '../../lib/kubernetes/objects/secret';
import { secret } from '../support/objects';

const secretsWith = (password: string) =>
  [secret('login', { password }), secret('client', { url: `db://app:${password}@db` })].map(withEncodedData);
const STORED = secretsWith('first-password');
const ROTATED = secretsWith('rotated-$&-by-hand');

async function rolledBack(live: any[]) {
  const list = async ({ name }: any) => ({ resources: live.filter(({ metadata }) => metadata.name === name) });
  const declarations: any[] = STORED.map((object) => ({ object, handling: { generatedKeys: ['password', 'url'] } }));
  return (await new CarriedOver([], list, false).into(declarations)).map(({ object }) => object);
}

test.each([
  ['client', [ROTATED[0]]],
  ['login', [ROTATED[1]]],
])('the deleted Secret %s comes back with the password that the other one has now', async (_, live) => {
  expect(await rolledBack(live)).toEqual(ROTATED);
});

test('Secrets that exist keep their generated values, even if those disagree', async () => {
  expect(await rolledBack([ROTATED[0], STORED[1]])).toEqual([ROTATED[0], STORED[1]]);
});

test('Secrets that are all gone come back as they were stored', async () => {
  expect(await rolledBack([])).toEqual(STORED);
});
