import { maskedNotes } from '../../lib/helm/chart/release-notes';
import { registerSecrets } from '../../lib/secrets/text/known';

const masked = (text: string) => maskedNotes(text, text);

beforeAll(() => registerSecrets(['admin', 'left=$MIDDLE-right']));

test.each([
  'export PASSWORD=$(kubectl get secret db -o jsonpath="{.data.admin-password}" | base64 -d)',
  'kubectl run client --env="PGPASSWORD=$PASSWORD" -- psql --host db',
  'PGPASSWORD="$PASSWORD" psql --host 127.0.0.1',
  'mysql -h db -uroot -p"$ROOT_PASSWORD"',
])('the command %s stays usable', (command) => {
  expect(masked(command)).toBe(command);
});

test.each([
  ['Password: hunter22', 'Password: ***'],
  ['Log in as admin with left=$MIDDLE-right', 'Log in as *** with ***'],
  ['Open https://me:hunter22@example.com', 'Open https://***@example.com'],
  ['\u001b[2JDone', 'Done'],
])('%j is shown as %j', (text, shown) => {
  expect(masked(text)).toBe(shown);
});
