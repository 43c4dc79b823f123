# Copy to .github/workflows/ to sync on each push. docs/sync.md shows how to make the key.
# Set the repository variable MEMHOLD_URL and the secret MEMHOLD_TOKEN, and commit the file that `memhold init` wrote.
name: memhold sync

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read
  # id-token: write  # with no stored key: see below

# One at a time. Of the pushes that arrive meanwhile, only the last is synced.
concurrency:
  group: memhold-sync

jobs:
  sync:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      MEMHOLD_URL: ${{ vars.MEMHOLD_URL }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # history gives each file its date, follows renames and names the commit that outdated a note
          persist-credentials: false
      - name: Install the client that matches the server
        run: |
          wheel=$(curl -fsS -H 'Accept: application/json' "$MEMHOLD_URL/client" | jq -er .wheel)
          pipx install "$wheel"
      - name: Sync
        run: memhold sync
        env:
          MEMHOLD_TOKEN: ${{ secrets.MEMHOLD_TOKEN }}
          # With no stored key, remove the line above, and add this one and the id-token permission:
          # MEMHOLD_AUDIENCE: ${{ vars.MEMHOLD_URL }}/ci/TENANT
