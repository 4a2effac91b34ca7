const HOST = /(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?/.source;
/** All up to the last "@", since a password that nobody encoded may have one. */
const LOGIN = /(?:[^\s"]*@)?(?![^\s"]*@)/.source;
/** The path of a URL for HTTP may be a token. Any other names a database. */
const URL_ADDRESS = new RegExp(
  `(?:https?://${LOGIN}(${HOST})|://${LOGIN}(${HOST}(?:,${HOST})*(?:/[\\w.-]*)?))(?=[/?;\\s"']|$)`,
  'g',
);
/** As Go's driver for MySQL has it. */
const DSN_ADDRESS = /@(tcp\([^\s()]+\)\/\w*)/g;
const SETTING =
  /(?<=^|[\s;,?&"'])((?:host(?:name|addr)?|server|data source|endpoint|port|database(?:name)?|dbname|initial catalog|accountname|user(?:name| id)?|uid|ssl(?:mode)?|tls|encrypt|replicaset)=[\w.:/,\\-]+)/gi;
/** Such a password may have an "@" in it, which would pass for the end of a login. */
const PASSWORD_SETTING = /[?&;]\w*(?:pass|pwd|secret|token|key)\w*=[^\s&;]*/gi;

/** What a connection string connects to, and how. None of it is secret, though it stands beside a password. */
export function addressesIn(text: string): string[] {
  const rest = text.replace(PASSWORD_SETTING, '');
  return [URL_ADDRESS, DSN_ADDRESS, SETTING].flatMap((pattern) =>
    [...rest.matchAll(pattern)].map((match) => match.slice(1).join('')),
  );
}
