import { listAt, textAt } from '../../kubernetes/objects/object';
import { redactQuoted } from '../../secrets/text/mask';
import { BrownfieldError } from '../../support/errors';
import { complaintIn, runHelm } from './run';

export interface HelmRepository {
  readonly name: string;
  readonly url: string;
}

/** What the user has added with `helm repo add`. */
export async function helmRepositories(): Promise<HelmRepository[]> {
  const { ok, stdout, stderr } = await runHelm(['repo', 'list', '--output=json'], process.cwd());
  // Some versions of Helm take an empty list for an error.
  if (stderr.includes('no repositories to show')) return [];
  if (!ok) {
    throw new BrownfieldError(
      `Helm cannot list your repositories: ${redactQuoted(complaintIn(stderr))}`,
      'Correct its settings until "helm repo list" succeeds.',
    );
  }
  return listAt(JSON.parse(stdout)).map((one) => ({ name: textAt(one, 'name') ?? '', url: textAt(one, 'url') ?? '' }));
}

/** The names under which the user has added a repository. Each may have another login. */
export async function namesOfRepository(url: string): Promise<string[]> {
  const bare = (one: string): string => one.replace(/\/\/[^/]*@/, '//').replace(/\/+$/, '');
  return (await helmRepositories()).filter((one) => bare(one.url) === bare(url)).map(({ name }) => name);
}
