"""The baseline: Foxglove's own server, with one channel of BYTES at HZ. It prints its port."""

import os
import sys
import time

import foxglove

size, hz = int(sys.argv[1]), int(sys.argv[2])
server = foxglove.start_server(host="0.0.0.0", port=0)
schema = foxglove.Schema(name="Bytes", encoding="jsonschema", data=b"{}")
channel = foxglove.Channel("/c0", schema=schema, message_encoding="json")
payload = os.urandom(size)
print(server.port, flush=True)
while True:
    time.sleep(1 / hz - time.monotonic() % (1 / hz))
    channel.log(payload, log_time=time.monotonic_ns())
