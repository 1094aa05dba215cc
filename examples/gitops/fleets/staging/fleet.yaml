version: 1
fleet: staging

modules:
  team:
    source: ../../modules/team
    inputs:
      builders: 1
      warm: 1
      hosts: [packages.example.com, nightly.example.com]
