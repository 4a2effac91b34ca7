/** The file that jest would write for one test whose snapshot is a text of several lines. */
export function snapshotFile(title: string, text: string): string {
  const escaped = text.replace(/`|\\|\$\{/g, '\\$&');
  return `// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[\`${title} 1\`] = \`\n"${escaped}"\n\`;\n`;
}
