apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
namePrefix: router-
labels:
  - pairs: { app.kubernetes.io/name: router }
    includeSelectors: true
