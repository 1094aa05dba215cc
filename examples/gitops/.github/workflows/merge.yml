name: Apply

on:
  push:
    branches: [main]

permissions:
  contents: read

# One merge at a time. Of those that wait, the latest runs, and it holds the others.
concurrency:
  group: apply
  cancel-in-progress: false

jobs:
  staging:
    uses: ./.github/workflows/deploy.yml
    secrets: inherit
    with:
      fleet: staging

  production:
    needs: staging
    uses: ./.github/workflows/deploy.yml
    secrets: inherit
    with:
      fleet: production
