/** What a chart carries for people and for its tests. Helm renders nothing from these, unless a template reads them. */
const EXTRA =
  /^(?:ci|\w*tests?|docs?|examples?|hack|\.github)\/|^(?!templates\/|crds\/|charts\/).*\.md(?:\.gotmpl)?$|^(?:README|LICENSE|NOTICE|OWNERS|Makefile)[^/]*$/i;
/** A use of `.Files`: the method, and as much of its argument as is written out. In JSON, a quote is escaped. */
const USE_OF_FILES = /\.Files\b(?:\.(Get|GetBytes|Lines|Glob)\s+(?:(?:\(\s*printf\s+)?\\?["`]([^"`%*?[{\\]*))?)?/g;

/**
 * Tells whether rendering may need a file of a chart, by its path there. In doubt, it does.
 * @param values As text. `tpl` makes a template of any value or file, and they may name a file.
 */
export function neededForRendering(files: ReadonlyMap<string, string>, values: string): (path: string) => boolean {
  const isReadBy = (texts: readonly string[], path: string): boolean =>
    texts.some((text) =>
      [...text.matchAll(USE_OF_FILES)].some(([, method, start]) => {
        if (start !== undefined) return path.startsWith(start);
        // A name that is computed comes from a Glob, which counts by itself, or is written somewhere.
        return method === undefined || method === 'Glob' || texts.some((one) => one.includes(path.replace(/\/.*/, '')));
      }),
    );
  const textsOf = (isWanted: (path: string) => boolean): string[] => [
    values,
    ...[...files].flatMap(([path, text]) => (isWanted(path) ? text : [])),
  ];
  const own = textsOf((path) => !EXTRA.test(path));
  const all = textsOf((path) => !EXTRA.test(path) || isReadBy(own, path));
  return (path) => !EXTRA.test(path) || isReadBy(all, path);
}
