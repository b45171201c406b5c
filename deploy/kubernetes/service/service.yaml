apiVersion: apps/v1
kind: Deployment
metadata: {name: pathcoder}
spec:
  # A report needs an extractor and a coder of one model version, so old pods stay until new ones of both are up.
  minReadySeconds: 30
  strategy:
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}
  template:
    metadata:
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9400"}
    spec:
      automountServiceAccountToken: false
      # Service links would set PATHCODER_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: pathcoder
          image: pathcoder
          args: [serve, $(COMPONENT)]
          env:
            - name: COMPONENT
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/component']"}}
            - name: PATHCODER_WORKERS
              valueFrom: {resourceFieldRef: {resource: limits.cpu}}
            - {name: PATHCODER_TLS_CERT, value: /tls/tls.crt}
            - {name: PATHCODER_TLS_KEY, value: /tls/tls.key}
            - {name: PATHCODER_TLS_CLIENT_CA, value: /tls/ca.crt}
            - name: PATHCODER_TOKEN
              valueFrom: {secretKeyRef: {name: pathcoder-tokens, key: BACKEND_TOKEN}}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50050}
            - {name: metrics, containerPort: 9400}
          # The kubelet's gRPC probes cannot use TLS, so they have a port of their own.
          startupProbe: {grpc: {port: 50050, service: alive}, periodSeconds: 2, failureThreshold: 60}
          livenessProbe: {grpc: {port: 50050, service: alive}, timeoutSeconds: 5}
          readinessProbe: {grpc: {port: 50050}, periodSeconds: 5, timeoutSeconds: 3}
          lifecycle:
            # Lets the pod leave its Service before it stops listening.
            preStop: {sleep: {seconds: 5}}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {cpu: "2", memory: 2Gi}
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
metadata: {name: pathcoder}
spec:
  # Headless: the name lists every ready pod, and the gateway balances over them.
  clusterIP: None
  ports:
    - {name: grpc, port: 50051}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: pathcoder}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: pathcoder}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: pathcoder}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: pathcoder}
