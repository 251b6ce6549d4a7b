# What the five services share. Each folder beside this one names it for one service.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [service.yaml]
