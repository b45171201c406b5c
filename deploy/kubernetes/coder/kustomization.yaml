apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service]
nameSuffix: -coder
labels:
  - pairs: {app.kubernetes.io/component: coder}
    includeSelectors: true
