import { messageOf } from '../support/errors';
import { formatMebibytes, LIMITS } from '../support/limits';

const DEFAULT_TIMEOUT_SECONDS = 60;

/** A URL as it may be shown: a password or a signed query is a secret. */
export function withoutCredentials(url: string): string {
  return url.replace(/\/\/[^/]*@/, '//').replace(/\?.*/, '');
}

/** Gets a URL, through the proxy of HTTPS_PROXY, HTTP_PROXY and NO_PROXY, within a time limit and a size limit. */
export async function download(url: string): Promise<Buffer> {
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const seconds = Number(process.env.BROWNFIELD_DOWNLOAD_TIMEOUT) || DEFAULT_TIMEOUT_SECONDS;
  const signal = AbortSignal.timeout(seconds * 1000);
  const dispatcher = new EnvHttpProxyAgent();
  try {
    const target = new URL(url);
    const login = Buffer.from(decodeURIComponent(`${target.username}:${target.password}`)).toString('base64');
    const headers = target.username ? { authorization: `Basic ${login}` } : undefined;
    target.username = target.password = '';

    const response = await fetch(target, { dispatcher, signal, headers });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
      if ((size += chunk.length) > LIMITS.yamlBytes)
        throw new Error(`it is larger than ${formatMebibytes(LIMITS.yamlBytes)}`);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    throw new Error(
      signal.aborted ? `no answer within ${seconds} seconds` : messageOf((error as Error).cause ?? error),
      { cause: error },
    );
  } finally {
    await dispatcher.destroy();
  }
}
