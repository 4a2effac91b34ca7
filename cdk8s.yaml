language: typescript
app: npm run --silent build && node build/apps/k3s/cdk8s.js
# "npm run import" writes this file from lib/addons/traefik/crds.ts, and then imports it.
imports:
  - build/traefik-crds.yaml
