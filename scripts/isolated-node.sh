#!/bin/sh
# Node, in a network namespace of its own, with shared memory and a temporary folder of its own too.
# DDS names its shared memory by domain and port, so two namespaces would otherwise take each other's messages.
# The folder is in memory because a busy disk can take longer to sync than Reins waits before it says "not saved".
exec sh "$(dirname "$0")/isolate.sh" unshare --mount sh -ec '
  mount -t tmpfs tests /dev/shm
  mkdir -m 1777 /dev/shm/tmp
  TMPDIR=/dev/shm/tmp exec node "$@"' isolated-node "$@"
