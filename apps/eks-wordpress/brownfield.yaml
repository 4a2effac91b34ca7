name: blog
addons:
  - use: ebs-csi
    with: { roleArn: 'arn:aws:iam::111122223333:role/blog-ebs-csi' }
  - use: namespaces
    with: { names: [blog] }
  - use: manifests
    name: wordpress
    with: { paths: [./wordpress.yaml] }
    requires: [default-storage]
