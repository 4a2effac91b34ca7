# Plans each pull request, and keeps one comment up to date. Save it as .github/workflows/plan.yaml.
on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  plan:
    # Pull requests from forks and from Dependabot do not get the repository's secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version: 22 }
      - run: npm ci

      # A blocked plan is posted too, so the exit status is saved here and the job fails last.
      - name: Plan
        id: plan
        env:
          PLAN_KUBECONFIG: ${{ secrets.PLAN_KUBECONFIG }}
        run: |
          export KUBECONFIG="$RUNNER_TEMP/kubeconfig"
          trap 'rm -f "$KUBECONFIG"' EXIT
          (umask 077 && printf '%s\n' "$PLAN_KUBECONFIG" > "$KUBECONFIG")
          status=0
          npx --no -- brownfield plan --json > "$RUNNER_TEMP/plan.json" || status=$?
          npx --no -- brownfield plan --format markdown > "$RUNNER_TEMP/plan.md" || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"

      # The plan goes from a file to gh, never through the shell. It is cut to fit GitHub's limit of 65,536 characters.
      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          cd "$RUNNER_TEMP"
          export MARKER='<!-- brownfield-plan -->'
          log="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          {
            printf '%s\nCommit %s. Log: %s\n\n' "$MARKER" "$COMMIT" "$log"
            if [ ! -s plan.md ]; then
              echo 'The plan could not be made. The log has the error.'
            elif [ "$(wc -c < plan.md)" -gt 60000 ]; then
              printf 'The plan is too long for a comment. The log has all of it.\n\n'
              head -c 60000 plan.md | sed '$d'
            else
              cat plan.md
            fi
          } > comment.md

          issues="repos/$GITHUB_REPOSITORY/issues"
          ids=$(gh api "$issues/$NUMBER/comments" --paginate \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER))) | .id')
          if [ -n "$ids" ]; then
            gh api "$issues/comments/${ids%%$'\n'*}" --method PATCH --field body=@comment.md --silent
          else
            gh api "$issues/$NUMBER/comments" --method POST --field body=@comment.md --silent
          fi

      - name: Log the plan, and fail unless it can be applied
        env:
          STATUS: ${{ steps.plan.outputs.status }}
        run: |
          # Keeps the runner from reading text in the plan as workflow commands.
          token=$(node -p 'crypto.randomUUID()')
          echo "::stop-commands::$token"
          cat "$RUNNER_TEMP/plan.md"
          echo "::$token::"
          exit "$STATUS"

      # For apply-workflow.yaml. The file holds no secret.
      - uses: actions/upload-artifact@v4
        with: { name: plan, path: '${{ runner.temp }}/plan.json', overwrite: true }
