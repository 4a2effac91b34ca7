import { posix, resolve, sep } from 'node:path';
import type { RunContext } from '../../apply/context';
import { loadFleet, type Member } from '../../config/load';
import { withSecretsOf } from '../../constructs/platform-secrets';
import type { OutputTarget } from '../../model/declaration';
import { DEFAULT_OUTPUT } from '../../model/default-output';
import type { DeletionOptions } from '../../model/plan';
import { writeOutput } from '../../outputs/files/output';
import { argoCdOutput } from '../../outputs/gitops/delivery';
import { type PlanReport, reportOf } from '../../plan/report';
import type { FailOn } from '../../render/warnings';
import { BrownfieldError } from '../../support/errors';
import { type FleetRequest, forEachCluster, namesOf, type Outcome, pathFor } from '../fleet';
import { sourceOf, type SourceRequest } from '../source';
import { synthPlatform } from './platform';

export interface SynthRequest extends FleetRequest, SourceRequest, DeletionOptions, FailOn {
  readonly target: OutputTarget;
  /** Write Terraform for any cluster, which decides while it plans. */
  readonly portable?: boolean;
  /** @default "dist", or "cdktf.out" for Terraform */
  readonly outdir?: string;
  /** Report every object and difference. */
  readonly verbose?: boolean;
}

/** Plans for each cluster of a config, and writes the output of each plan that is not blocked. */
export async function synthFleet(request: SynthRequest, context: RunContext): Promise<Outcome<PlanReport>[]> {
  const { target, portable, outdir = DEFAULT_OUTPUT[target], evenIfInUse, allowMassDelete, failOn } = request;
  if (portable && target === 'yaml')
    throw new BrownfieldError(
      '--portable needs Terraform, because plain YAML cannot check what a cluster already has.',
      'Use --target terraform.',
    );
  const members = await loadFleet(request.file);
  if (target === 'yaml' && members[0]) warnOfOtherFolder(members[0], outdir, context);
  const outcomes = await forEachCluster(members, request, context, async (member, own) => {
    // Portable output reads neither a cluster nor its snapshot.
    const source = sourceOf(portable ? { labels: member.labels } : member, request, own);
    const options = {
      ...source,
      evenIfInUse,
      allowMassDelete,
      failOn,
      target,
      portable,
      outdir: pathFor(member, outdir),
    };
    return withSecretsOf(member.platform, async () =>
      reportOf(await synthPlatform(member, options, own.progress), request.verbose ?? false),
    );
  });

  const [first] = members;
  if (first?.entry && target === 'yaml' && outcomes.some(({ result }) => result?.blocked === false)) {
    // It lists every cluster, whatever came of it today, or Argo CD would drop that cluster's applications.
    const clusters = namesOf(members).map((name) => ({ name, folder: name }));
    writeOutput(outdir, argoCdOutput(first.platform.name, first.delivery ?? {}, clusters));
  }
  return outcomes;
}

/** It is only a warning, because the output may be copied to another repository. */
function warnOfOtherFolder({ delivery, entry }: Member, outdir: string, { progress }: RunContext): void {
  const ofFlux = delivery?.flux && posix.join(delivery.flux.path, entry ? '..' : '.');
  const [tool, path] = ofFlux === undefined ? ['argocd', delivery?.argocd?.path] : ['flux', ofFlux];
  const folder = posix.basename(path ?? '.');
  if (folder === '.' || folder === resolve(outdir).split(sep).at(-1)) return;
  progress(
    `warning: The output goes to ${outdir}, but delivery.${tool}.path is ${path ?? ''}. Pass -o with that folder, or copy the output there.`,
  );
}
