import { ApiError, resourcePath, type WritingClient } from '../../cluster/client/api';
import { textAt } from '../../kubernetes/objects/object';
import type { Commit } from '../../model/revision';
import { run } from '../../support/process';

/** Kubernetes 1.27 has only the second. */
const REVIEW_VERSIONS = ['v1', 'v1beta1'];

/** The name under which the API server knows us, as `kubectl auth whoami` prints it. Undefined if it will not say. */
export async function whoAmI(api: WritingClient): Promise<string | undefined> {
  for (const version of REVIEW_VERSIONS) {
    const apiVersion = `authentication.k8s.io/${version}`;
    try {
      const review = await api.request(resourcePath(apiVersion, 'selfsubjectreviews'), {
        method: 'POST',
        // A review stores nothing either way. As a dry run, it may be sent again.
        query: { dryRun: 'All' },
        body: { apiVersion, kind: 'SelfSubjectReview' },
      });
      return textAt(review, 'status', 'userInfo', 'username');
    } catch (cause) {
      if (!(cause instanceof ApiError)) throw cause;
    }
  }
  return undefined;
}

/** Undefined outside a repository, and without Git. */
export async function commitAt(directory: string): Promise<Commit | undefined> {
  const args = ['--no-optional-locks', 'status', '--porcelain=v2', '--branch', '--no-ahead-behind'];
  const { stdout = '' } = (await run('git', args, { cwd: directory }).catch(() => undefined)) ?? {};
  const id = /^# branch\.oid ([\da-f]+)$/m.exec(stdout)?.[1];
  return id === undefined ? undefined : { id, isDirty: /^[^#\n]/m.test(stdout) };
}
