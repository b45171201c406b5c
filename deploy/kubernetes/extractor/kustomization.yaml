apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service]
nameSuffix: -extractor
labels:
  - pairs: {app.kubernetes.io/component: extractor}
    includeSelectors: true
