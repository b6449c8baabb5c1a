# The secret "stormjib" holds ANTHROPIC_API_KEY, OPENAI_API_KEY, REDIS_URL, ADMIN_KEY and APP_KEY.
apiVersion: v1
kind: ConfigMap
metadata:
  name: stormjib
data:
  stormjib.yaml: |
    routes:
      smart: [anthropic/claude-sonnet-4-6, openai/gpt-4o]
    budgets:
      - { usd: 200, per: day }
    store: "${REDIS_URL}"
    gateway:
      host: 0.0.0.0
      drainNotice: 10s
      adminKey: "${ADMIN_KEY}"
      keys:
        - { key: "${APP_KEY}", tenant: app }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: stormjib
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: { app: stormjib }
  template:
    metadata:
      labels: { app: stormjib }
    spec:
      # The notice, ten minutes for open calls, and a little more.
      terminationGracePeriodSeconds: 630
      automountServiceAccountToken: false
      containers:
        - name: stormjib
          # Wherever you pushed it.
          image: stormjib
          args: [serve, --config, /etc/stormjib/stormjib.yaml]
          envFrom:
            - secretRef: { name: stormjib }
          ports:
            - { name: http, containerPort: 8787 }
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet: { path: /livez, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 1536Mi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            # As a folder: with subPath, a change would never reach the gateway.
            - { name: config, mountPath: /etc/stormjib }
      volumes:
        - name: config
          configMap: { name: stormjib }
---
apiVersion: v1
kind: Service
metadata:
  name: stormjib
spec:
  selector: { app: stormjib }
  ports:
    - { port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stormjib
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: stormjib }
