name: nebari
addons:
  - use: namespaces
    with: { names: [default, team-1], labels: { tier: data } }
  - use: traefik
    with: { namespace: default, entryPoints: { ssh: 8022, sftp: 8023, tcp: 8786, minio: 9080 } }
  - use: manifests
    name: routes
    with: { paths: [./routes.yaml] }
    requires: [ingress]
