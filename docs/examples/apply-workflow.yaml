# Applies the plan that plan-workflow.yaml saved for a merged pull request. Save it as .github/workflows/apply.yaml.
on:
  push: { branches: [main] }

permissions:
  contents: read
  actions: read
  pull-requests: read

concurrency: apply

jobs:
  apply:
    runs-on: ubuntu-latest
    # Keep APPLY_KUBECONFIG in this environment, and let only main deploy to it.
    environment: production
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version: 22 }
      - run: npm ci

      - name: Fetch the reviewed plan
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          head=$(gh api "repos/$GITHUB_REPOSITORY/commits/$GITHUB_SHA/pulls" --jq '.[0].head.sha // empty')
          [ -n "$head" ] || { echo 'This commit came from no pull request, so it has no reviewed plan.'; exit 1; }
          run=$(gh run list --workflow plan.yaml --commit "$head" --status success --json databaseId \
            --jq '.[0].databaseId // empty')
          [ -n "$run" ] || { echo "No plan has succeeded for $head."; exit 1; }
          gh run download "$run" --name plan --dir "$RUNNER_TEMP"

      - name: Apply
        env:
          APPLY_KUBECONFIG: ${{ secrets.APPLY_KUBECONFIG }}
        run: |
          export KUBECONFIG="$RUNNER_TEMP/kubeconfig"
          trap 'rm -f "$KUBECONFIG"' EXIT
          (umask 077 && printf '%s\n' "$APPLY_KUBECONFIG" > "$KUBECONFIG")
          npx --no -- brownfield apply --yes --expect "$RUNNER_TEMP/plan.json"
