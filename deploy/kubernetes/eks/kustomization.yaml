# A reference. Put your own account, region, image, database, names and address range in the files of this folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, load-balancer.yaml]
images:
  - {name: space, newName: registry.example.com/space, newTag: 0.2.0}
configMapGenerator:
  - name: space-server
    namespace: space
    behavior: merge
    literals:
      - SPACE_DATABASE_URL=postgresql://space@rds.example.com/space
      - PGSSLMODE=verify-full
      - PGSSLROOTCERT=/etc/rds/ca.pem
  - name: space-files
    namespace: space
    behavior: merge
    files: [operator.yaml]
  - name: space-agent
    namespace: space-nodes
    behavior: merge
    literals:
      # An agent that would have to emulate refuses to start.
      - SPACE_ACCEL=kvm
      - SPACE_HOST_MEMORY=16GiB
      # It leaves the rest of the root volume to the kubelet, which evicts pods from a full one.
      - SPACE_STORE_SIZE=1500GiB
      # Else an agent without its own role would take the machine's.
      - AWS_EC2_METADATA_DISABLED=true
patches:
  - path: server.yaml
  - path: agent.yaml
  # A rollout then keeps each old server until the load balancer has found its successor healthy.
  - target: {kind: Namespace, name: space}
    patch: |
      - {op: add, path: /metadata/labels/elbv2.k8s.aws~1pod-readiness-gate-inject, value: enabled}
  - target: {kind: Deployment, name: space-server}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --host=space.example.com}
  - target: {kind: DaemonSet, name: space-agent}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--label=zone=$(NODE_ZONE)"}
  - target: {kind: NetworkPolicy, name: space-server}
    patch: |
      - {op: add, path: /spec/ingress/0/from, value: [{ipBlock: {cidr: 10.0.0.0/16}}]}
      - {op: add, path: /spec/egress/0/to, value: [{ipBlock: {cidr: 10.0.0.0/16}}]}
