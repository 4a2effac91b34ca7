# To plan in the whole cluster.
# Put in your own subjects, and replace widgets.example.com with the kinds that you declare.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: brownfield-plan }
rules:
  - { apiGroups: [''], resources: [namespaces, nodes, persistentvolumes], verbs: [get, list] }
  - apiGroups: ['']
    resources:
      [configmaps, secrets, services, serviceaccounts, endpoints, persistentvolumeclaims, pods, replicationcontrollers]
    verbs: [get, list]
  - { apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets], verbs: [get, list] }
  - { apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get, list] }
  - { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list] }
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses, ingressclasses], verbs: [get, list] }
  - { apiGroups: [storage.k8s.io], resources: [storageclasses, csidrivers], verbs: [get, list] }
  - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list] }
  - { apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [get, list] }
  - { apiGroups: [admissionregistration.k8s.io, rbac.authorization.k8s.io], resources: ['*'], verbs: [get, list] }
  # Before an operator is deleted, its kinds are listed. For the traefik addon:
  - { apiGroups: [traefik.io], resources: ['*'], verbs: [list] }
  # On k3s and RKE2.
  - { apiGroups: [helm.cattle.io], resources: [helmcharts, helmchartconfigs], verbs: [get, list] }
  - { apiGroups: [example.com], resources: [widgets], verbs: [get, list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: brownfield-plan }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: brownfield-plan }
subjects:
  - { kind: ServiceAccount, name: planner, namespace: ci }
  - { kind: ServiceAccount, name: deployer, namespace: ci }
