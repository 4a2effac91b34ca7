# WordPress alone. On a new EKS cluster its pods would stay Pending, so the plan is blocked.
name: blog
addons:
  - use: namespaces
    with: { names: [blog] }
  - use: manifests
    name: wordpress
    with: { paths: [./wordpress.yaml] }
