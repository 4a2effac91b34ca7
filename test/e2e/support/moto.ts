import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { scratch } from '../../support/scratch';
import { eventually, freePorts } from './exec';

/** A stand-in for AWS on loopback. */
export class Moto {
  static async start() {
    const [port] = await freePorts(1);
    const env = { ...process.env, MOTO_IAM_LOAD_MANAGED_POLICIES: 'true' };
    const child = spawn(process.env.BROWNFIELD_MOTO!, ['-H', '127.0.0.1', '-p', `${port}`], { env, stdio: 'ignore' });
    const moto = new Moto(`http://127.0.0.1:${port}`, child);
    await eventually(() => moto.iam('ListRoles')).catch(async (error) => {
      await moto.stop();
      throw error;
    });
    return moto;
  }

  readonly url: string;
  private readonly child: ChildProcess;

  constructor(url: string, child: ChildProcess) {
    this.url = url;
    this.child = child;
  }

  /** Sends every request of the AWS provider here, and hides whatever credentials this machine has. */
  get env() {
    const inherited = Object.keys(process.env).filter((name) => name.startsWith('AWS_'));
    const nothing = join(scratch({ empty: '' }), 'empty');
    return {
      ...Object.fromEntries(inherited.map((name) => [name, undefined])),
      AWS_ENDPOINT_URL: this.url,
      AWS_REGION: 'us-east-1',
      AWS_ACCESS_KEY_ID: 'testing',
      AWS_SECRET_ACCESS_KEY: 'testing',
      AWS_CONFIG_FILE: nothing,
      AWS_SHARED_CREDENTIALS_FILE: nothing,
      AWS_EC2_METADATA_DISABLED: 'true',
    };
  }

  /** The answer, as XML. */
  async iam(action: string, parameters: Record<string, string> = {}) {
    const response = await fetch(this.url, {
      method: 'POST',
      // It tells services apart by the scope of the signature, which it does not check.
      headers: { authorization: 'AWS4-HMAC-SHA256 Credential=testing/20260101/us-east-1/iam/aws4_request' },
      body: new URLSearchParams({ Action: action, Version: '2010-05-08', ...parameters }),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${action}: ${text}`);
    return text;
  }

  async roleNames() {
    return [...(await this.iam('ListRoles')).matchAll(/<RoleName>(.*?)</g)].map(([, name]) => name);
  }

  async trustPolicyOf(role: string) {
    const [, text] = /<AssumeRolePolicyDocument>(.*?)</s.exec(await this.iam('GetRole', { RoleName: role }))!;
    return JSON.parse(decodeURIComponent(text).replaceAll('&quot;', '"'));
  }

  async stop() {
    if (this.child.exitCode !== null) return;
    this.child.kill('SIGKILL');
    await once(this.child, 'exit');
  }
}
