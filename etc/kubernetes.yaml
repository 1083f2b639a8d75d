# rasterd with one GPU for each replica. The cluster needs NVIDIA's device plugin.
#
#   kubectl create secret generic rasterd-tokens --from-literal=tokens="$(openssl rand -hex 32)"
#   kubectl apply --filename kubernetes.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rasterd
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: rasterd}
  strategy:
    # A new pod needs the card of an old one, so the old one goes first.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: rasterd}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9417"}
    spec:
      # More than drain_delay and drain_timeout together.
      terminationGracePeriodSeconds: 80
      # Service links would add RASTERD_* variables that are not settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        fsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: rasterd
          # Build it from the Containerfile, and name your registry here.
          image: rasterd:0.1.0
          env:
            # A pod that cannot reach its card fails, rather than serving slowly from the CPU.
            - {name: RASTERD_DEVICE, value: gpu}
            # "video" brings NVDEC's library, without which the cores decode HEIC.
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility,video"}
            - {name: RASTERD_LISTEN, value: "0.0.0.0:8417"}
            - {name: RASTERD_METRICS_LISTEN, value: "0.0.0.0:9417"}
            - {name: RASTERD_TOKEN_FILE, value: /run/secrets/rasterd/tokens}
            # Requests still arrive until every node has dropped the pod from the service.
            - {name: RASTERD_DRAIN_DELAY, value: "10"}
            - {name: RASTERD_DRAIN_TIMEOUT, value: "60"}
          ports:
            - {name: http, containerPort: 8417}
            - {name: metrics, containerPort: 9417}
          # `workers` and `host_memory` follow these limits.
          resources:
            limits: {nvidia.com/gpu: 1, cpu: "8", memory: 8Gi}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tokens, mountPath: /run/secrets/rasterd, readOnly: true}
      volumes:
        - name: tokens
          secret: {secretName: rasterd-tokens, defaultMode: 288} # 0440
---
apiVersion: v1
kind: Service
metadata:
  name: rasterd
spec:
  selector: {app.kubernetes.io/name: rasterd}
  ports:
    - {name: http, port: 8417, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rasterd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: rasterd}
