apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
namePrefix: signalling-
labels:
  - pairs: { app.kubernetes.io/name: signalling }
    includeSelectors: true
