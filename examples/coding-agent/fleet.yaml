version: 1
fleet: coding-agent

variables:
  git_host: {type: string, default: git.example.com}
  repository: {type: string, default: acme/app}
  index_host: {type: string, default: packages.example.com}
  from: {type: map, default: null, description: "Another source than Debian, such as an archive."}

credentials:
  git:
    from: {env: GIT_TOKEN}
    user: x-access-token
    placeholder_env: GIT_TOKEN

modules:
  code:
    source: builtin/github
    inputs:
      host: ${{ var.git_host }}
      repositories: ["${{ var.repository }}"]
      credential: ${{ credential.git }}
  index:
    source: builtin/package-index
    inputs:
      hosts: # add the host of its files, if that is another, and a `range` to one at a private address
        - {host: "${{ var.index_host }}", methods: [GET]}
  agent:
    source: builtin/coding-agent
    inputs:
      from: ${{ var.from }}
      egress: ["${{ module.code.policy }}", "${{ module.index.policy }}"]
      env:
        REPOSITORY_URL: https://${{ var.git_host }}/${{ var.repository }}.git
        PIP_INDEX_URL: https://${{ var.index_host }}/simple
      warm: 1

checks:
  cannot-push:
    from: module.agent
    cannot_reach: https://${{ var.git_host }}/${{ var.repository }}.git/git-receive-pack
