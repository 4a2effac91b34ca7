# To apply in the whole cluster, together with rbac-cluster-plan.yaml.
# Put in your own subjects, and replace widgets.example.com with the kinds that you declare.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: brownfield-apply }
rules:
  # The inventory, revisions, Secrets that are left behind, and explanations.
  - { apiGroups: [''], resources: [configmaps], verbs: [create, update, patch, delete] }
  - { apiGroups: [''], resources: [secrets], verbs: [create, patch, delete] }
  - { apiGroups: [''], resources: [events, pods/log], verbs: [get, list] }
  # For a rollback to replace a StatefulSet's pod that a failed rollout has left. Optional.
  - { apiGroups: [''], resources: [pods], verbs: [delete] }
  # To notice at once that something is ready. Optional.
  - { apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [watch] }
  - { apiGroups: [batch], resources: [jobs], verbs: [watch] }
  - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [watch] }
  # What you declare. Namespaces, claims and CRDs are never deleted.
  - { apiGroups: [''], resources: [namespaces, persistentvolumeclaims], verbs: [create, patch] }
  - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [create, patch] }
  - { apiGroups: [''], resources: [services, serviceaccounts], verbs: [create, patch, delete] }
  - { apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [create, patch, delete] }
  - { apiGroups: [batch], resources: [jobs, cronjobs], verbs: [create, patch, delete] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses, ingressclasses], verbs: [create, patch, delete] }
  - { apiGroups: [admissionregistration.k8s.io], resources: ['*'], verbs: [create, patch, delete] }
  - { apiGroups: [rbac.authorization.k8s.io], resources: ['*'], verbs: [create, patch, delete, escalate, bind] }
  - { apiGroups: [example.com], resources: [widgets], verbs: [create, patch, delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: brownfield-apply }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: brownfield-apply }
subjects:
  - { kind: ServiceAccount, name: deployer, namespace: ci }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: brownfield-lock, namespace: kube-system }
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update, delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: brownfield-lock, namespace: kube-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: brownfield-lock }
subjects:
  - { kind: ServiceAccount, name: deployer, namespace: ci }
