# A pool of warm VMs with Python and the packages that it is given.
version: 1

variables:
  image:
    type: string
    default: python:3.12-slim
    description: An image with python3, and with pip if there are packages.
  packages:
    type: list
    default: []
    description: What pip installs, each as a line of a requirements file.
  build_egress:
    default: []
    description: The policies through which pip reaches its index.
  egress:
    default: []
    description: The policies of the pool's members. With none, they have no network.
  env:
    type: map
    default: {}
    description: Environment variables for pip and for the members, such as PIP_INDEX_URL.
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
    description: Change it to install the packages again.

templates:
  python:
    from:
      image: ${{ var.image }}
    # In a file, so that no shell reads "numpy>=2".
    files:
      /etc/space/requirements.txt:
        content: ${{ join('\n', var.packages) }}
    run:
      - >-
        test ! -s /etc/space/requirements.txt ||
        python3 -m pip install --no-cache-dir --disable-pip-version-check -r /etc/space/requirements.txt
    egress: ${{ var.build_egress }}
    env: ${{ var.env }}
    workdir: /workspace
    revision: ${{ var.revision }}
    cpus: ${{ var.cpus }}
    memory: ${{ var.memory }}
    disk: ${{ var.disk }}

pools:
  python:
    template: python
    egress: ${{ var.egress }}
    warm: ${{ var.warm }}
    max: ${{ var.max }}

outputs:
  pool: ${{ pool.python }}
  template: ${{ template.python }}
