apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service]
nameSuffix: -aspirate
labels:
  - pairs: {app.kubernetes.io/component: aspirate}
    includeSelectors: true
