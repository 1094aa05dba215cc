# For trying space on one machine. Its VMs are emulated, which is no security boundary.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, postgres.yaml]
images:
  - {name: space, newTag: 0.2.0}
configMapGenerator:
  - name: space-server
    namespace: space
    behavior: merge
    literals: ["SPACE_DATABASE_URL=postgresql://space@postgres.space.svc/space"]
  - name: space-files
    namespace: space
    behavior: merge
    files: [operator.yaml]
  - name: space-agent
    namespace: space-nodes
    behavior: merge
    literals: [SPACE_ACCEL=tcg, SPACE_STORE_SIZE=20GiB]
patches:
  - patch: |
      apiVersion: v1
      kind: Service
      metadata: {name: space-server, namespace: space}
      spec:
        type: NodePort
        ports:
          - {port: 7444, nodePort: 30444}
  - patch: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: space-agent, namespace: space-nodes}
      spec:
        template:
          spec:
            containers:
              - name: agent
                volumeMounts:
                  - {name: store, mountPath: /mnt/space-store}
            volumes:
              - name: store
                hostPath: {path: /mnt/space-store, type: Directory}
