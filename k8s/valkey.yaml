# One Valkey. While it restarts, open sessions and stops go on, and nobody new signs in.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: valkey
spec:
  serviceName: valkey
  selector:
    matchLabels: { app.kubernetes.io/name: valkey }
  template:
    metadata:
      labels: { app.kubernetes.io/name: valkey }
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
        - name: valkey
          image: valkey/valkey:9.1.0-alpine
          command: [valkey-server, /srv/settings/valkey.conf, --dir, /data]
          ports: [{ name: valkey, containerPort: 6379 }]
          readinessProbe: { tcpSocket: { port: valkey }, periodSeconds: 2 }
          livenessProbe: { tcpSocket: { port: valkey } }
          resources:
            requests: { cpu: 100m, memory: 64Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /srv/settings, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - name: settings
          secret: { secretName: valkey, defaultMode: 0440 }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: valkey
spec:
  selector: { app.kubernetes.io/name: valkey }
  ports: [{ name: valkey, port: 6379 }]
