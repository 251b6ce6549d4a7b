# A hub with one container for each service, and a simulated robot. docs/deploy/deployment.md has the settings.
#
#   docker compose up -d       then open http://localhost:7780
#   docker compose logs sim    shows the address and the PIN
name: reins

x-locked: &locked
  user: "1000:1000"
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true
  restart: unless-stopped

x-reins: &reins
  <<: *locked
  image: reins:local
  pull_policy: never
  tmpfs: [/tmp]
  mem_limit: 1g

x-checked: &checked
  interval: 10s
  start_period: 30s

# A container cannot see the addresses of its machine. This is what the logs and invites name.
x-public: &public
  REINS_PUBLIC_URL: ${REINS_PUBLIC_URL:-${REINS_DOMAIN:+https://${REINS_DOMAIN},}http://localhost:${REINS_PORT:-7780}}

x-settings: &settings # With a user and no password, the password is the one in the hub's secrets.
  REINS_VALKEY: redis://reins@valkey:6379
  REINS_LIVEKIT: http://livekit:7880

x-service: &service
  <<: *reins
  environment: *settings
  volumes: [hub:/srv/reins/hub]
  healthcheck:
    <<: *checked
    test: [CMD, reins, health]
  depends_on:
    valkey: { condition: service_healthy }

services:
  # Builds the image. On first start it makes the secrets; on every start, LiveKit's and Valkey's settings.
  provision:
    <<: *reins
    build: .
    restart: "no"
    command: [provision, /srv/reins, --robot, sim]
    environment:
      <<: *public
      REINS_PUBLIC_IP: ${REINS_PUBLIC_IP:-}
    volumes:
      - hub:/srv/reins/hub
      - livekit:/srv/reins/livekit
      - valkey:/srv/reins/valkey
      - sim:/srv/reins/robots/sim

  router:
    <<: *service
    command: [hub, router]
    # With a domain, Caddy is the way in, and plain HTTP is for this machine alone.
    ports: ["${REINS_DOMAIN:+127.0.0.1:}${REINS_PORT:-7780}:7780"]
    environment:
      <<: [*settings, *public]
      REINS_TRUST_PROXY: ${REINS_DOMAIN:+uniquelocal}
      REINS_MAP_TILES: ${REINS_MAP_TILES:-}
      REINS_MAP_ATTRIBUTION: ${REINS_MAP_ATTRIBUTION:-}

  session-auth:
    <<: *service
    command: [hub, session-auth]

  signalling:
    <<: *service
    command: [hub, signalling]
    environment:
      <<: *settings
      REINS_HELP_RULES: ${REINS_HELP_RULES:-}
      REINS_WEBHOOK_URL: ${REINS_WEBHOOK_URL:-}
      REINS_WEBHOOK_SECRET: ${REINS_WEBHOOK_SECRET:-}

  teleop:
    <<: *service
    command: [hub, teleop]

  encoder-farm:
    <<: *service
    command: [hub, encoder-farm]
    mem_limit: 2g

  sim:
    <<: *reins
    command: [demo, --hub, "https://router:7780", --wait, --no-open]
    environment:
      <<: *public
      REINS_STATE: /srv/reins/robots/sim
      REINS_KEY_FILE: /srv/reins/robots/sim/key
      REINS_HUB_AUTHORITY: /srv/reins/robots/sim/authority.crt
    volumes: [sim:/srv/reins/robots/sim]
    depends_on:
      router: { condition: service_healthy }
      livekit: { condition: service_healthy }

  livekit:
    <<: *locked
    image: livekit/livekit-server:v1.13.5
    command: [--config, /srv/reins/livekit/livekit.yaml]
    mem_limit: 2g
    # Go collects garbage harder from here on, below the container's limit.
    environment: { GOMEMLIMIT: 1600MiB }
    volumes: [livekit:/srv/reins/livekit:ro]
    # Compose replaces the container when this changes, so that it reads its new settings.
    labels: { reins.public-ip: "${REINS_PUBLIC_IP:-}" }
    # Media alone, which the router offers at the address that a client dialled, so keep the numbers.
    # Its HTTP port, 7880, must stay private: it would let a revoked viewer back in.
    ports: ["7881:7881", "7882:7882/udp", "3478:3478/udp"]
    healthcheck:
      <<: *checked
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:7880"]
    depends_on:
      valkey: { condition: service_healthy }

  valkey:
    <<: *locked
    image: valkey/valkey:9.1.0-alpine
    mem_limit: 512m
    # The image's own entry point wants /data to be writable.
    entrypoint: [valkey-server]
    command: [/srv/reins/valkey/valkey.conf, --dir, /srv/reins/valkey]
    volumes: [valkey:/srv/reins/valkey]
    healthcheck:
      <<: *checked
      test: [CMD-SHELL, "valkey-cli ping 2>&1 | grep -q NOAUTH"]
    depends_on:
      provision: { condition: service_completed_successfully }

  # HTTPS with automatic certificates: REINS_DOMAIN=hub.example.com docker compose --profile tls up -d
  caddy:
    profiles: [tls]
    image: caddy:2.11.2-alpine
    mem_limit: 1g
    restart: unless-stopped
    command: [caddy, run, --config, /srv/caddy/Caddyfile]
    environment:
      REINS_DOMAIN: ${REINS_DOMAIN:-localhost}
      XDG_CONFIG_HOME: /srv/caddy/data
      XDG_DATA_HOME: /srv/caddy/data
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/srv/caddy/Caddyfile:ro
      - caddy:/srv/caddy/data
    depends_on:
      router: { condition: service_healthy }

volumes:
  hub:
  livekit:
  valkey:
  sim:
  caddy:
