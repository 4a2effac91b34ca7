name: company

addons:
  - use: traefik
  - use: namespaces
    with:
      names: [apps]
      limitRange: { defaultRequest: { cpu: 100m, memory: 128Mi } }
      quota: { pods: 50 }

profiles:
  - name: production
    selector: { env: prod }
    overrides:
      traefik: { with: { replicas: 3 } }
      namespaces: { with: { quota: { pods: 200 } } }

clusters:
  - name: lab
    context: lab
    overrides:
      traefik: { with: { replicas: 1 } }
  - name: edge
    context: edge
    addonsFrom: ./teams/shop.yaml
    catalogue: [namespaces, metrics-server]
  - name: cloud
    context: cloud
    labels: { env: prod }

delivery:
  flux: { path: clusters }
  argocd: { repoURL: 'https://git.example.com/platform.git', path: clusters }
