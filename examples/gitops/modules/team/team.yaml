# What staging and production have in common. Each gives its own inputs.
version: 1

variables:
  builders: {type: integer, description: How many builders run.}
  warm: {type: integer, description: How many sandboxes wait for a claim.}
  hosts: {type: list, description: All that builders and agents may reach.}

templates:
  tools:
    from: {builtin: busybox}
    memory: 128MiB
    disk: 256MiB

egress:
  packages:
    allow: ${{ var.hosts }}

sandboxes:
  builder:
    count: ${{ var.builders }}
    template: tools
    egress: packages

pools:
  agents:
    template: tools
    warm: ${{ var.warm }}
    egress: packages

outputs:
  pool: ${{ pool.agents.name }}
