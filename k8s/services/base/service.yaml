apiVersion: apps/v1
kind: Deployment
metadata:
  name: service
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: service }
  template:
    metadata:
      labels: { app.kubernetes.io/component: service }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "7790" }
    spec:
      automountServiceAccountToken: false
      # Their variables, such as LIVEKIT_PORT, would be read as settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/component: service }
      containers:
        - name: reins
          image: reins
          args: [hub, $(SERVICE)]
          envFrom: [{ configMapRef: { name: hub } }]
          env:
            - name: SERVICE
              valueFrom: { fieldRef: { fieldPath: "metadata.labels['app.kubernetes.io/name']" } }
            # Services find each other's pods through Valkey, not through a Service.
            - name: REINS_ADVERTISE
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
          ports: [{ name: private, containerPort: 7790 }]
          # Once a pod has been ready, it stays in service while others are down: stops must still get through.
          startupProbe: { httpGet: { path: /readyz, port: private }, periodSeconds: 2, failureThreshold: 150 }
          readinessProbe: { httpGet: { path: /healthz, port: private }, periodSeconds: 2, timeoutSeconds: 2 }
          livenessProbe: { httpGet: { path: /healthz, port: private }, timeoutSeconds: 5 }
          resources:
            requests: { cpu: 250m, memory: 160Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: state, mountPath: /srv/reins/hub, readOnly: true }
            - { name: audit, mountPath: /srv/reins/hub/audit }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: state
          secret: { secretName: hub, defaultMode: 0440 }
        - name: audit
          emptyDir: { sizeLimit: 200Mi }
        - name: tmp
          emptyDir: { sizeLimit: 100Mi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: service
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: service }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: service
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: service }
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: AverageValue, averageValue: 500m }
  behavior:
    # Removing a replica stops the robots that are driven through it.
    scaleDown: { stabilizationWindowSeconds: 1800 }
