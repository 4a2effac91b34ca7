# The Elastic operator for three teams, whose namespaces exist and have other workloads in them.
name: search
addons:
  - use: eck
    with:
      managedNamespaces: [team-1, team-2, team-3]
      softMultiTenancy: true
      rbac: namespaces
