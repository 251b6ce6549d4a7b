# The controller must pass WebSockets on, and leave them open: every robot and viewer holds several.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: hub
spec:
  tls:
    - hosts: [hub.example.com]
      secretName: hub-tls
  rules:
    - host: hub.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: router
                port: { name: http }
