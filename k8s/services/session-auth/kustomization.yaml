apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
namePrefix: session-auth-
labels:
  - pairs: { app.kubernetes.io/name: session-auth }
    includeSelectors: true
