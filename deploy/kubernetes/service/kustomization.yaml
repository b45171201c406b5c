# What the four services have in common. Each names itself with a suffix and a component label.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [service.yaml]
