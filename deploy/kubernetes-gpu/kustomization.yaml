# The extractor gets a GPU. The coder stays on CPUs, but takes the GPU image too, since the two must run one bundle.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../kubernetes]
patches:
  - patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: pathcoder-extractor, namespace: pathcoder}
      spec:
        template:
          spec:
            containers:
              - name: pathcoder
                image: pathcoder-gpu
                env: [{name: PATHCODER_WORKERS, $patch: delete}]
                resources:
                  limits: {nvidia.com/gpu: 1, memory: 4Gi}
  - patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: pathcoder-coder, namespace: pathcoder}
      spec:
        template:
          spec:
            containers:
              - name: pathcoder
                image: pathcoder-gpu
                env: [{name: PATHCODER_DEVICE, value: cpu}]
images:
  - {name: pathcoder-gpu, newName: registry.example.com/pathcoder, newTag: 0.6.0-gpu}
