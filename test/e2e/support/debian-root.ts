import { chmodSync, cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { scratch, writeFiles } from '../../support/scratch';
import { exec, succeed } from './exec';

const TOOLS =
  process.env.BROWNFIELD_TOOLS ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'brownfield-tools');

/** What cannot work in a chroot. Each keeps its state in files, and logs its changes. */
const STAND_INS = {
  modprobe: 'echo "modprobe $*" >>/calls; mkdir -p "/sys/module/$1"',
  systemctl: `case $1 in
    enable) echo "systemctl $*" >>/calls; [ -e /services-crash ] || touch "/run/started-$3" ;;
    is-*) [ -e "/run/started-$3" ] ;;
  esac`,
};

/** A throwaway Debian system. Nothing of this machine is mounted in it, and it starts no daemon. */
export class DebianRoot {
  static async create() {
    if (process.getuid?.() !== 0) throw new Error('debootstrap and chroot need root.');
    const root = new DebianRoot();
    await succeed(exec('cp', ['-a', `${await pristine()}/.`, root.path]));
    for (const file of ['/etc/hosts', '/etc/resolv.conf']) cpSync(file, join(root.path, file), { dereference: true });
    const proxies = await succeed(exec('apt-config', ['dump', 'Acquire::http::Proxy', 'Acquire::https::Proxy']));
    root.write({
      'etc/apt/apt.conf.d/99test': `${proxies}DPkg::Path "/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin";\n`,
      'etc/dpkg/dpkg.cfg.d/99test': 'force-unsafe-io\n',
      calls: '',
    });
    root.program('usr/sbin/policy-rc.d', 'exit 101');
    root.standIn(STAND_INS);
    return root;
  }

  readonly path = scratch();

  write(files: Record<string, string>) {
    writeFiles(this.path, files);
  }

  read(file: string) {
    return readFileSync(join(this.path, file), 'utf8');
  }

  remove(...files: string[]) {
    for (const file of files) rmSync(join(this.path, file), { recursive: true, force: true });
  }

  standIn(programs: Record<string, string>) {
    for (const [name, body] of Object.entries(programs)) this.program(`usr/local/sbin/${name}`, body);
  }

  /** What the stand-ins have changed since the last look. */
  takeCalls() {
    const calls = this.read('calls').split('\n').slice(0, -1);
    this.write({ calls: '' });
    return calls;
  }

  run(...command: string[]) {
    return exec('chroot', [this.path, ...command]);
  }

  private program(file: string, body: string) {
    this.write({ [file]: `#!/bin/sh\n${body}\n` });
    chmodSync(join(this.path, file), 0o755);
  }
}

/** Bootstrapped once, from the mirror and release that this machine's apt uses. */
async function pristine() {
  const targets = await succeed(
    exec('apt-get', ['indextargets', '--no-release-info', '--format', '$(RELEASE) $(REPO_URI)']),
  );
  const release = /^VERSION_CODENAME=(\w+)/m.exec(readFileSync('/etc/os-release', 'utf8'))?.[1];
  const mirror = new RegExp(`^${release} (\\S+/debian/?)$`, 'm').exec(targets)?.[1];
  if (!release || !mirror) throw new Error("This machine's apt names no Debian mirror.");

  const cached = join(TOOLS, `debian-${release}`);
  if (existsSync(cached)) return cached;
  mkdirSync(TOOLS, { recursive: true });
  const fresh = mkdtempSync(`${cached}-`);
  try {
    await succeed(exec('debootstrap', ['--variant=minbase', release, fresh, mirror]));
    chmodSync(fresh, 0o755);
    if (!existsSync(cached)) renameSync(fresh, cached);
  } finally {
    await exec('rm', ['-rf', '--one-file-system', fresh]);
  }
  return cached;
}
