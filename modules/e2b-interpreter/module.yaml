# The pool `code-interpreter-v1`, whose members wake up with a Jupyter kernel running, for E2B's `run_code`.
version: 1

variables:
  from:
    type: map
    default:
      debian: bookworm
      # python3-munkres stands in for SciPy, which would bring a C++ compiler.
      packages: [ca-certificates, curl, git, nodejs, procps, python-is-python3, python3, python3-pip, sudo,
                 python3-ipykernel, python3-matplotlib, python3-munkres, python3-pandas]
    description: The source of the template, which must have python3 with ipykernel, and useradd or the account `user`.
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
    default: 1GiB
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
  # Apart from the next, whose user must exist before its first step.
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
  interpreter:
    from: {template: system}
    user: user
    workdir: /home/user
    env: ${{ var.env }}
    files:
      /opt/interpreter/contexts.py: {source: ./contexts.py}
      /opt/interpreter/events.py: {source: ./events.py}
      /opt/interpreter/kernel.py: {source: ./kernel.py}
      /opt/interpreter/server.py: {source: ./server.py}
      /opt/interpreter/space_inside.py: {source: ./space_inside.py}
      /opt/interpreter/variables.py: {source: ./variables.py}
    run: ${{ var.run }}
    egress: ${{ var.build_egress }}
    services:
      interpreter:
        command: exec python3 /opt/interpreter/server.py
        ready: {port: 49999, path: /health, timeout: 15m}
      # variables.py says why.
      variables:
        command: >-
          test -p /dev/shm/interpreter-variables || mkfifo -m 600 /dev/shm/interpreter-variables;
          exec cat /proc/self/environ >/dev/shm/interpreter-variables

pools:
  code-interpreter-v1:
    template: interpreter
    egress: ${{ var.egress }}
    warm: ${{ var.warm }}
    max: ${{ var.max }}

outputs:
  pool: ${{ pool.code-interpreter-v1 }}
  template: ${{ template.interpreter }}
