import { BrownfieldError } from '../../support/errors';
import type { RunResult } from '../../support/process';

/** How an earlier Helm shows that it lacks something. So a plan need not ask for its version. */
const NEEDS = [
  { version: '3.17', to: 'eject a chart', stderr: /^Error: unknown flag: --take-ownership/m },
  { version: '3.13', to: 'reach a registry without TLS', stderr: /^Error: unknown flag: --plain-http/m },
  {
    version: '3.13',
    to: 'render this chart against a cluster',
    stderr: /^Error: invalid argument "server" for "--dry-run"/m,
  },
  // Later ones start with the chart's name, which may be "crds" too.
  {
    version: '3.13',
    to: "tell a chart's crds/ from its templates",
    stdout: /^---\n# Source: crds\/(?!(?:templates|charts|crds)\/)/,
  },
];

export function refuseOldHelm(result: RunResult): RunResult {
  const need = NEEDS.find(({ stdout, stderr }) => (stdout ? stdout.test(result.stdout) : stderr.test(result.stderr)));
  if (!need) return result;
  throw new BrownfieldError(
    `The helm on your PATH is too old to ${need.to}.`,
    `Install Helm ${need.version} or later, and check it with "helm version". Nothing was changed.`,
  );
}
