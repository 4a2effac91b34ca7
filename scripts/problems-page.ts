import { PROBLEM_CODES } from '../lib/model/problem-codes';

const INTRODUCTION = `# Problem codes

<!-- Generated from lib/model/problem-codes.ts by "npm run schema". -->

Each error or warning in a plan has a code, a message, and a remedy for that case:

\`\`\`text
warning [restarts-traefik]
  Setting the entry points ssh, sftp, tcp and minio restarts the shared Traefik. So does removing them later.
  Remedy: Apply at a time when a rolling restart is acceptable to its other users.
\`\`\`

An **error** blocks the plan: nothing is written, and the exit status is 2. A **warning** does not. **Either** depends on
the case. Codes are stable, so scripts can match \`problems[].code\` in \`plan --json\`. Addons from other packages can add
their own.`;

/** The text of docs/reference/problems.md, before it is formatted. */
export function problemsPage(): string {
  const sections = Object.entries(PROBLEM_CODES).map(([topic, codes]) =>
    [
      `## ${topic}\n`,
      '| Code | Severity | Meaning |',
      '| - | - | - |',
      ...Object.entries(codes).map(([code, [severity, meaning]]) => `| \`${code}\` | ${severity} | ${meaning} |`),
    ].join('\n'),
  );
  return [INTRODUCTION, ...sections].join('\n\n');
}
