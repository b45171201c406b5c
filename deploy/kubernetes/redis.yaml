# Only a cache: one replica and no disk.
apiVersion: apps/v1
kind: Deployment
metadata: {name: pathcoder-redis}
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: redis}
  template:
    metadata:
      labels: {app.kubernetes.io/component: redis}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:7.4-alpine
          args: [
            redis-server, --port, "0", --tls-port, "6379", --tls-auth-clients, "no",
            --tls-cert-file, /tls/tls.crt, --tls-key-file, /tls/tls.key, --requirepass, $(REDIS_PASSWORD),
            --save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru,
          ]
          env:
            - name: REDIS_PASSWORD
              valueFrom: {secretKeyRef: {name: pathcoder-tokens, key: REDIS_PASSWORD}}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe: {tcpSocket: {port: 6379}}
          resources:
            requests: {cpu: 100m, memory: 384Mi}
            limits: {cpu: "1", memory: 384Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: pathcoder-tls, defaultMode: 0440}
---
apiVersion: v1
kind: Service
metadata: {name: pathcoder-redis}
spec:
  selector: {app.kubernetes.io/component: redis}
  ports:
    - {name: redis, port: 6379}
