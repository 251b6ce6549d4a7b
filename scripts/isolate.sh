#!/bin/sh
# Runs a command in a network namespace of its own. WebRTC, DDS and LCM use every interface that they find;
# here they find loopback, with multicast, and one LAN address that leads nowhere.
set -eu

if [ "$(id -u)" = 0 ]; then as_root=; else as_root=--map-root-user; fi
if ! unshare $as_root --net true; then
  echo "reins: this needs a network namespace. Run it as root, or allow user namespaces" \
    "(on Ubuntu: sysctl kernel.apparmor_restrict_unprivileged_userns=0)." >&2
  exit 1
fi

exec unshare $as_root --net sh -ec '
  ip link set lo up multicast on
  ip route add 224.0.0.0/4 dev lo
  ip link add lan type veth peer name lan-peer
  ip addr add 10.77.0.1/24 dev lan
  ip link set lan up
  ip link set lan-peer up
  exec "$@"' isolate "$@"
