apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service]
nameSuffix: -gateway
labels:
  - pairs: {app.kubernetes.io/component: gateway}
    includeSelectors: true
patches:
  - path: deployment.yaml
  - target: {kind: Service}
    patch: |-
      - {op: remove, path: /spec/clusterIP}
      - {op: add, path: /spec/ports/-, value: {name: https, port: 8443}}
