self-hosted-runner:
  labels: [space-node]
