name: storage
addons:
  - use: longhorn
    with:
      extraPackages: [jq, { debian: dnsutils, rhel: bind-utils }]
  - use: manifests
    name: claims
    with: { paths: [./claim.yaml] }
    requires: [longhorn]
