# Media enters on ports of the node, so a node holds one LiveKit. The pod does not share the node's whole network:
# network policies do not apply to such a pod, and its HTTP port, which lets a revoked viewer back in, would be open.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: livekit
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: livekit }
  template:
    metadata:
      labels: { app.kubernetes.io/name: livekit }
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
      containers:
        - name: livekit
          image: livekit/livekit-server:v1.13.5
          args: [--config, /srv/settings/livekit.yaml]
          env:
            # The address that clients are given for media.
            - name: NODE_IP
              valueFrom: { fieldRef: { fieldPath: status.hostIP } }
          ports:
            - { name: http, containerPort: 7880 }
            - { name: media-tcp, containerPort: 7881, hostPort: 7881 }
            - { name: media-udp, containerPort: 7882, hostPort: 7882, protocol: UDP }
            - { name: turn, containerPort: 3478, hostPort: 3478, protocol: UDP }
          readinessProbe: { httpGet: { path: /, port: http }, periodSeconds: 2 }
          livenessProbe: { tcpSocket: { port: http } }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /srv/settings, readOnly: true }
      volumes:
        - name: settings
          secret: { secretName: livekit, defaultMode: 0440 }
---
apiVersion: v1
kind: Service
metadata:
  name: livekit
spec:
  selector: { app.kubernetes.io/name: livekit }
  ports: [{ name: http, port: 7880 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: livekit
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: livekit }
