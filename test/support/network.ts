const NAMES = ['https_proxy', 'HTTPS_PROXY', 'no_proxy', 'NO_PROXY'];

/** The proxy settings from before the tests replaced them, for npm, which does need its registry. */
export const REAL_PROXY = Object.fromEntries(NAMES.map((name) => [name, process.env[name]]));

/** With these, a download that a test forgot to serve itself fails on loopback. */
export const DEAD_PROXY = Object.fromEntries(
  NAMES.map((name) => [name, /^no/i.test(name) ? '127.0.0.1,localhost' : 'http://127.0.0.1:9']),
);
