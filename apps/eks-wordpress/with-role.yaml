# For --target terraform, which also makes the IAM role and installs the driver as an EKS add-on.
name: blog
addons:
  - use: ebs-csi
    with: { driver: eks-addon, identity: irsa, clusterName: blog }
  - use: namespaces
    with: { names: [blog] }
  - use: manifests
    name: wordpress
    with: { paths: [./wordpress.yaml] }
    requires: [default-storage]
