/** What the second plan of an entry still wants to change, at both versions. Any other entry must settle. */
export const LEFTOVERS: Record<string, string[] | undefined> = {
  // The server answers "rules: []" with null, and the comparison does not know that these are the same.
  grafana: ['update ClusterRole grafana-clusterrole: rules'],
};
