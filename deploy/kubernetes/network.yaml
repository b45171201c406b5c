# For every pod: nothing in but Prometheus, and nothing out. The policies below add the rest.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: pathcoder-default}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
      ports: [{port: 9400}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: pathcoder-gateway}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: gateway}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {pathcoder-client: "true"}}
      ports: [{port: 50051}, {port: 8443}]
  egress:
    - to:
        - podSelector: {}
      ports: [{port: 50051}, {port: 6379}]
    - to:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: pathcoder-backends}
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [extractor, coder, aspirate, redis]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchLabels: {app.kubernetes.io/component: gateway}}
      ports: [{port: 50051}, {port: 6379}]
