version: 1
fleet: interpreter

variables:
  index:
    type: string
    default: packages.example.com
    description: The host of a Python package index, as HOST or HOST:PORT.
  hosts:
    type: list
    default: ["${{ var.index }}"]
    description: What the build may reach, as items of `allow`. That is the index, and the host of its files.
  root:
    type: map
    default: null
    description: Another source for the template than Debian's packages, which take an hour to install under emulation.

modules:
  index:
    source: builtin/package-index
    inputs:
      hosts: ${{ var.hosts }}

  service:
    source: builtin/e2b-interpreter
    inputs:
      from: ${{ var.root }}
      run:
        - pip install --index-url https://${{ var.index }}/simple/ tabulate==0.8.10
      build_egress: ${{ module.index.policy }} # the sandboxes themselves have no network
      warm: 1
      max: 20
