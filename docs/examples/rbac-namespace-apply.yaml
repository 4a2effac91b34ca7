# To apply in one namespace, together with rbac-namespace-plan.yaml.
# Put in your own subjects, and replace widgets.example.com with the kinds that you declare.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: brownfield-apply, namespace: shop }
rules:
  # The inventory and the lock. Without leases, a run warns and goes on unlocked.
  - { apiGroups: [''], resources: [configmaps], verbs: [create, update, patch, delete] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update, delete] }
  # Revisions, and leaving a Secret behind when its owner is deleted.
  - { apiGroups: [''], resources: [secrets], verbs: [create, patch, delete] }
  # To explain why something is not ready. Optional.
  - { apiGroups: [''], resources: [events, pods/log], verbs: [get, list] }
  # For a rollback to replace a StatefulSet's pod that a failed rollout has left. Optional.
  - { apiGroups: [''], resources: [pods], verbs: [delete] }
  # What you declare.
  - { apiGroups: [''], resources: [services, serviceaccounts, persistentvolumeclaims], verbs: [create, patch, delete] }
  - { apiGroups: [apps], resources: [deployments, statefulsets], verbs: [create, patch, delete] }
  - { apiGroups: [batch], resources: [jobs, cronjobs], verbs: [create, patch, delete] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [create, patch, delete] }
  - { apiGroups: [example.com], resources: [widgets], verbs: [create, patch, delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: brownfield-apply, namespace: shop }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: brownfield-apply }
subjects:
  - { kind: ServiceAccount, name: deployer, namespace: shop }
