# The pool `base`, with what programs for E2B's SDK expect of a sandbox.
version: 1

variables:
  from:
    type: map
    default:
      debian: bookworm
      packages: [ca-certificates, curl, git, nodejs, procps, python-is-python3, python3, python3-pip, sudo]
    description: The source of the template, which must have bash and useradd, or the account `user`.
  run:
    type: list
    default: []
    description: Further steps of the build, which run as `user`.
  build_egress:
    default: []
    description: The policies of those steps.
  egress:
    default: []
    description: The policies of the pool's members. With none, they have no network.
  env:
    type: map
    default: {}
    description: Environment variables for the steps and for the members.
  warm:
    type: integer
    default: 2
    description: How many members are kept ready.
  max:
    type: integer
    default: 50
    description: The most members that the pool may have.
  cpus:
    type: integer
    default: 1
    description: Virtual CPUs of each member.
  memory:
    type: string
    default: 512MiB
    description: Memory of each member.
  disk:
    type: string
    default: 4GiB
    description: Disk of each member.
  revision:
    type: string
    default: "1"
    description: Change it to build the template again.

templates:
  # Apart from `base`, whose user must exist before its first step.
  system:
    from: ${{ var.from }}
    files:
      /etc/sudoers.d/user:
        content: "user ALL=(ALL:ALL) NOPASSWD: ALL\n"
        mode: "0440"
      /etc/pip.conf:
        content: "[global]\nbreak-system-packages = true\n"
    run:
      - id user || useradd --create-home --shell /bin/bash user
    user: root
    revision: ${{ var.revision }}
    cpus: ${{ var.cpus }}
    memory: ${{ var.memory }}
    disk: ${{ var.disk }}
  base:
    from: {template: system}
    user: user
    workdir: /home/user
    env: ${{ var.env }}
    run: ${{ var.run }}
    egress: ${{ var.build_egress }}

pools:
  base:
    template: base
    egress: ${{ var.egress }}
    warm: ${{ var.warm }}
    max: ${{ var.max }}

outputs:
  pool: ${{ pool.base }}
  template: ${{ template.base }}
