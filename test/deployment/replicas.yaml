# Lets every service have replicas: Caddy is the way in, and viewers reach each LiveKit on its own address.
services:
  router: { ports: !reset [] }
  livekit: { ports: !reset [] }
