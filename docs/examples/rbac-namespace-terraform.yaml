# The two cluster-wide reads that Terraform needs, even for one namespace. Put in your own subjects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: brownfield-terraform }
rules:
  - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list] }
  - { apiGroups: [''], resources: [namespaces], resourceNames: [kube-system], verbs: [get, list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: brownfield-terraform }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: brownfield-terraform }
subjects:
  - { kind: ServiceAccount, name: deployer, namespace: shop }
