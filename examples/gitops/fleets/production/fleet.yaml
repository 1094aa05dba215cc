version: 1
fleet: production

modules:
  team:
    source: ../../modules/team
    inputs:
      builders: 2
      warm: 2
      hosts: [packages.example.com]

checks:
  no-nightly-builds: {from: module.team, cannot_reach: "https://nightly.example.com/"}
