apiVersion: traefik.io/v1alpha1
kind: Middleware
metadata:
  name: strip-hub
spec:
  stripPrefix:
    prefixes: [/hub]
---
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata:
  name: hub
spec:
  entryPoints: [web]
  routes:
    - kind: Rule
      match: PathPrefix(`/hub`)
      middlewares: [{ name: strip-hub }]
      services: [{ name: hub, port: 80 }]
---
apiVersion: traefik.io/v1alpha1
kind: IngressRouteTCP
metadata:
  name: ssh
spec:
  entryPoints: [ssh]
  routes:
    - match: HostSNI(`*`)
      services: [{ name: jupyterhub-ssh, port: 22 }]
