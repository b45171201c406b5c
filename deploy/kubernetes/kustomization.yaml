# Needs the secrets pathcoder-tokens and pathcoder-tls: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pathcoder
resources: [gateway, extractor, coder, aspirate, redis.yaml, network.yaml]
labels:
  - pairs: {app.kubernetes.io/name: pathcoder}
    includeSelectors: true
images:
  # Set newName to the image in your own registry.
  - {name: pathcoder, newName: registry.example.com/pathcoder, newTag: 0.6.0}
