apiVersion: apps/v1
kind: Deployment
metadata: {name: pathcoder}
spec:
  template:
    spec:
      containers:
        - name: pathcoder
          env:
            # Callers show a token. To require certificates of them too, name your own authority here.
            - {name: PATHCODER_TLS_CLIENT_CA, $patch: delete}
            - name: PATHCODER_TOKEN
              valueFrom: {secretKeyRef: {name: pathcoder-tokens, key: GATEWAY_TOKEN}}
            - {name: PATHCODER_EXTRACTOR, value: "pathcoder-extractor:50051"}
            - {name: PATHCODER_CODER, value: "pathcoder-coder:50051"}
            - {name: PATHCODER_ASPIRATE, value: "pathcoder-aspirate:50051"}
            - {name: PATHCODER_BACKEND_CA, value: /tls/ca.crt}
            - name: PATHCODER_BACKEND_TOKEN
              valueFrom: {secretKeyRef: {name: pathcoder-tokens, key: BACKEND_TOKEN}}
            - name: REDIS_PASSWORD
              valueFrom: {secretKeyRef: {name: pathcoder-tokens, key: REDIS_PASSWORD}}
            - {name: PATHCODER_REDIS, value: "rediss://:$(REDIS_PASSWORD)@pathcoder-redis:6379?ssl_ca_certs=/tls/ca.crt"}
          ports:
            - {name: https, containerPort: 8443}
          # Losing the aspirate service must not stop the coding of reports.
          readinessProbe: {grpc: {port: 50050, service: reports}}
