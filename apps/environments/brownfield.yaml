name: shop
id: 5be0c2d7

vars: { replicas: 1, pods: 20 }

addons:
  - use: namespaces
    with:
      names: [shop]
      quota: { pods: { $var: pods } }
  - use: helm
    name: web
    with:
      chart: ./web
      namespace: shop
      valueFiles: ['./env/{cluster}.yaml']
      values:
        replicas: { $var: replicas }
        domain: { $var: domain }

# "brownfield apply" goes through these in order.
clusters:
  - name: staging
    context: staging
    vars: { domain: staging.example.com }
  - name: production
    context: production
    vars: { domain: example.com, replicas: 3, pods: 100 }
