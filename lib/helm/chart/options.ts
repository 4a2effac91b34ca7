import { basename } from 'node:path';
import { z } from 'zod';
import { schemas } from '../../constructs/options';
import { isOci, OCI_REFERENCE, partsOf, remoteChartIn } from '../../sources/remote-chart';

/** Helm's rule. */
const RELEASE = /^(?=.{1,53}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;

/** The options that `helm` shares with every chart addon. */
export const releaseOptions = {
  release: z.string().regex(RELEASE, 'expected at most 53 lowercase letters, digits, and inner hyphens and dots.'),
  takeOver: z.boolean().default(false).describe('Take over the live Helm release of this name, instead of reusing it.'),
  deleteHooks: z
    .boolean()
    .default(false)
    .describe("Run the chart's pre-delete and post-delete hooks when the addon is removed. They can destroy anything."),
  wait: z
    .boolean()
    .default(false)
    .describe('Run post-install and post-upgrade hooks only once the chart is ready, as "helm --wait" does.'),
};

const fields = z.strictObject({
  chart: schemas.chart.source.describe(
    "A local folder or archive, a name in repo, an oci:// reference with or without @sha256:DIGEST, or an archive's url and sha256.",
  ),
  repo: z
    .string()
    .regex(/^https?:\/\/[^\s@/]+(\/[^\s?]*)?$/, 'expected an http or https URL, without credentials or a query.')
    .optional()
    .describe("The chart repository's URL."),
  version: schemas.chart.version.optional().describe('The exact version of a repository or OCI chart.'),
  plainHttp: z.boolean().default(false).describe('Reach the OCI registry without TLS.'),
  release: releaseOptions.release
    .optional()
    .describe("The release's name, which is permanent. By default the chart's file name, without a version."),
  namespace: schemas.dnsLabel.default('default').describe("The release's namespace, which is permanent too."),
  values: schemas.chart.values,
  valueFiles: schemas.chart.valueFiles,
  integers: z
    .array(z.string())
    .optional()
    .describe(
      "Keys, such as image.tag, whose numbers the chart gets as integers, as from Helm's --set. Others are floats.",
    ),
  chartDefaultsWin: z
    .boolean()
    .optional()
    .describe(
      'Among valueFiles, secret-defaults.yaml only fills the blanks that import left in the chart that it rebuilt.',
    ),
  extraManifests: z
    .array(z.string())
    .optional()
    .describe("YAML files of objects that belong to the release, beside the chart's. They are no templates."),
  privateFiles: z
    .array(z.string())
    .optional()
    .describe("The chart's files that Git does not have. One that is missing or blank is an error."),
  requiredValues: z
    .array(z.string())
    .optional()
    .describe('Keys, such as db.password, that values or valueFiles must supply. One without a value is an error.'),
  takeOver: releaseOptions.takeOver,
  deleteHooks: releaseOptions.deleteHooks,
  wait: releaseOptions.wait,
  apiVersions: z
    .array(z.string().regex(/^[\w.-]+(\/[\w.-]+){0,2}$/, 'expected group/version or group/version/Kind.'))
    .default([])
    .describe('Extra APIs to report to the chart, besides those of the cluster and of the addons that it requires.'),
});

export type HelmOptions = z.output<typeof fields>;

export const options = fields.superRefine((given, context) => {
  const { chart, repo, version, plainHttp } = given;
  const refuse = (option: keyof HelmOptions, message: string): void =>
    context.addIssue({ code: 'custom', path: [option], message });
  const text = typeof chart === 'string' ? chart : '';
  if (repo !== undefined && !/^\w[\w.-]*$/.test(text)) refuse('chart', "with repo, expected a chart's name.");
  else if (isOci(chart) && !OCI_REFERENCE.test(chart))
    refuse('chart', 'expected oci://host/path or oci://host/path@sha256:DIGEST. A tag goes under "version".');
  else if (/^https?:\/\//.test(text)) refuse('chart', 'give an archive on the web as { url, sha256 }.');
  else if (!RELEASE.test(releaseOf(given)))
    refuse('release', "this is required, because the chart's name is not a valid release name.");

  const isRemote = repo !== undefined || isOci(chart);
  if (isRemote && version === undefined && !text.includes('@sha256:'))
    refuse('version', 'this is required for a repository or OCI chart.');
  if (!isRemote && version !== undefined)
    refuse(
      'version',
      'only a repository or OCI chart takes one. For REPO/NAME, give NAME as "chart" and the URL as "repo".',
    );
  if (plainHttp && !isOci(chart)) refuse('plainHttp', 'only an OCI chart takes this.');
});

export function releaseOf(given: HelmOptions): string {
  const { release, chart } = given;
  const remote = remoteChartIn(given);
  const path = typeof chart === 'string' ? chart : chart.url.replace(/[?#].*/, '');
  const file = basename(remote ? partsOf(remote).source : path);
  return release ?? file.replace(/(-v?\d+\.\d+\.\d+.*|\.tgz|\.tar\.gz)$/, '');
}
