apiVersion: v1
kind: Namespace
metadata:
  name: reins
  labels:
    # Not enforced, because LiveKit takes ports of its node. Every other rule of the level is met.
    pod-security.kubernetes.io/warn: restricted
