apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
namePrefix: encoder-farm-
labels:
  - pairs: { app.kubernetes.io/name: encoder-farm }
    includeSelectors: true
patches:
  - target: { kind: Deployment }
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value:
          requests: { cpu: "1", memory: 512Mi }
          limits: { memory: 2Gi }
