// Finds or installs the real programs that the end-to-end tests and the benchmark run.
import { execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

const HOME =
  process.env.BROWNFIELD_TOOLS ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'brownfield-tools');

const COMMON = ['etcd=3.4.16', 'terraform-provider-kubernetes=2.38.0'];
const NEWEST = [
  ...[...COMMON, 'kubernetes-server=1.34.3', 'kubernetes-client=1.34.3', 'terraform=1.15.5', 'opentofu=1.11.5'],
  ...['traefik=3.7.1', 'kubernetes-helm=3.19.0', 'kustomize=5.8.1', 'shellcheck=0.11.0'],
  ...['terraform-provider-aws=6.46.0', 'ansible-core=2.20.3'],
];
const OLDEST = [
  ...COMMON,
  'kubernetes-server=1.29.4',
  'kubernetes-client=1.29.4',
  'terraform=1.7.5',
  'kubernetes-helm=4.2.0',
  'nodejs=22',
];
const NEWEST_NODE = ['nodejs=26'];
const SOPS = ['go-sops=3.13.1', 'age=1.3.1'];
const OTHER_PROVIDERS = ['terraform-provider-helm=3.1.2', 'terraform-provider-kubectl=2.1.3'];
const KUBERNETES_PROVIDER_3 = ['terraform-provider-kubernetes=3.1.0'];
const HELM_PROVIDER_2 = ['terraform-provider-helm=2.17.0'];
const MOTO = ['moto=5.1.22'];
const GITOPS = ['argocd-cli=3.4.3', 'redis-server', 'kustomize=5.8.1', 'flux=2.8.8'];
const PROGRAMS = [
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'kubectl',
  'terraform',
  'tofu',
  'traefik',
  'helm',
  'kustomize',
  'shellcheck',
  'ansible-playbook',
];

export const QUIET = { CHECKPOINT_DISABLE: '1', AWS_EC2_METADATA_DISABLED: 'true' };

function which(program) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => existsSync(path));
}

function condaPrefix(name, packages) {
  const prefix = join(HOME, name);
  const receipt = join(prefix, 'brownfield-packages.txt');
  if (existsSync(receipt) && readFileSync(receipt, 'utf8') === packages.join('\n')) return prefix;
  const installer = ['micromamba', 'mamba', 'conda'].find(which);
  if (!installer) {
    console.error(`These tests need ${packages.join(', ')}.\nInstall micromamba, which gets them from conda-forge.`);
    process.exit(1);
  }
  const verb = existsSync(join(prefix, 'conda-meta')) ? 'install' : 'create';
  console.error(`Installing ${packages.join(' ')}`);
  execFileSync(
    installer,
    [verb, '--quiet', '--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge', ...packages],
    { stdio: 'inherit' },
  );
  writeFileSync(receipt, packages.join('\n'));
  return prefix;
}

/** Programs on PATH are used if all are there, with the providers in a "plugins" folder beside terraform's "bin". */
function prefixOnPath() {
  const prefix = PROGRAMS.every(which) ? dirname(dirname(realpathSync(which('terraform')))) : undefined;
  return prefix && existsSync(join(prefix, 'plugins')) ? prefix : undefined;
}

/** These command lines are hundreds of megabytes, so they stay out of the project's own dependencies. */
function cdkFolder(program, version) {
  if (which(program)) return dirname(which(program));
  const prefix = join(HOME, `${program}-cli`);
  if (!existsSync(join(prefix, 'node_modules/.bin', program))) {
    const quietly = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
    execFileSync('npm', ['install', '--prefix', prefix, ...quietly, `${program}-cli@${version}`], { stdio: 'inherit' });
  }
  return join(prefix, 'node_modules/.bin');
}

/** OpenTofu looks for the same provider under its own registry's name, which it tells if asked. */
function mirrorForTofu(name, prefix, path) {
  const mirror = join(HOME, name);
  if (existsSync(mirror)) return mirror;
  const scratch = mkdtempSync(join(tmpdir(), 'brownfield-tofu-'));
  writeFileSync(join(scratch, 'main.tf'), 'provider "kubernetes" {}\n');
  const answer = execFileSync('tofu', ['providers'], {
    cwd: scratch,
    env: { ...QUIET, PATH: path, HOME: scratch },
    encoding: 'utf8',
  });
  rmSync(scratch, { recursive: true });
  const [host] = readdirSync(join(prefix, 'plugins'));
  cpSync(join(prefix, 'plugins', host, 'hashicorp/kubernetes'), join(mirror, /provider\[(.+?)\]/.exec(answer)[1]), {
    recursive: true,
  });
  return mirror;
}

/** Writes a CLI configuration under which Terraform and OpenTofu find only the providers of one prefix. */
function terraformConfig(suffix, prefix, path) {
  const mirrors = [join(prefix, 'plugins'), mirrorForTofu(`tofu-mirror${suffix}`, prefix, path)];
  const file = join(HOME, `terraformrc${suffix}`);
  const lines = mirrors.map((mirror) => `  filesystem_mirror { path = ${JSON.stringify(mirror)} }\n`);
  writeFileSync(file, `provider_installation {\n${lines.join('')}}\n`);
  return file;
}

export function newestNodeFolder() {
  return join(condaPrefix('newest-node', NEWEST_NODE), 'bin');
}

/** An environment in which every program is found, and none of them reaches past this machine. */
export function toolEnvironment() {
  mkdirSync(HOME, { recursive: true });
  const newest = prefixOnPath() ?? condaPrefix('current', NEWEST);
  const oldest = condaPrefix('oldest', OLDEST);
  const sops = ['sops', 'age-keygen'].every(which) ? [] : [join(condaPrefix('sops', SOPS), 'bin')];
  const cdk = [cdkFolder('cdktf', '0.21.0'), cdkFolder('cdktn', '0.24.0')];
  const path = [join(newest, 'bin'), ...sops, ...cdk, process.env.PATH].join(delimiter);
  const provider3 = condaPrefix('kubernetes-provider-3', KUBERNETES_PROVIDER_3);
  const gitops = condaPrefix('gitops', GITOPS);
  return {
    ...process.env,
    ...QUIET,
    PATH: path,
    TF_CLI_CONFIG_FILE: terraformConfig('', newest, path),
    // As TF_CLI_CONFIG_FILE, this gives the kubernetes provider 3 in place of 2.
    BROWNFIELD_PROVIDER_3_CONFIG: terraformConfig('-provider-3', provider3, path),
    BROWNFIELD_MOTO: join(condaPrefix('moto', MOTO), 'bin/moto_server'),
    ARGOCD_HOME: gitops,
    BROWNFIELD_FLUX: join(gitops, 'bin/flux'),
    // cdktf otherwise shares one plugin cache, where a parallel test's init can take the provider from under another.
    CDKTF_DISABLE_PLUGIN_CACHE_ENV: 'true',
    // Each test points this at its own control plane.
    KUBECONFIG: join(HOME, 'no-kubeconfig'),
    BROWNFIELD_OLDEST_BIN: join(oldest, 'bin'),
    BROWNFIELD_PLUGIN_DIRS: [
      newest,
      condaPrefix('other-providers', OTHER_PROVIDERS),
      condaPrefix('helm-provider-2', HELM_PROVIDER_2),
    ]
      .map((prefix) => join(prefix, 'plugins'))
      .join(delimiter),
  };
}
