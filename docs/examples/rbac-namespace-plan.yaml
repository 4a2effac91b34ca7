# To plan in one namespace.
# Put in your own subjects, and replace widgets.example.com with the kinds that you declare.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: brownfield-plan, namespace: shop }
rules:
  # In a Role, this is the namespace's own object.
  - { apiGroups: [''], resources: [namespaces], verbs: [get] }
  - apiGroups: ['']
    resources:
      [configmaps, secrets, services, serviceaccounts, endpoints, persistentvolumeclaims, pods, replicationcontrollers]
    verbs: [get, list]
  - { apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets], verbs: [get, list] }
  - { apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get, list] }
  - { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list] }
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, list] }
  - { apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [get, list] }
  - { apiGroups: [example.com], resources: [widgets], verbs: [get, list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: brownfield-plan, namespace: shop }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: brownfield-plan }
subjects:
  - { kind: ServiceAccount, name: planner, namespace: shop }
  - { kind: ServiceAccount, name: deployer, namespace: shop }
