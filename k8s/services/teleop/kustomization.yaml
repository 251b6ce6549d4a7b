apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
namePrefix: teleop-
labels:
  - pairs: { app.kubernetes.io/name: teleop }
    includeSelectors: true
