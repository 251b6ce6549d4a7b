"""Prints the messages of MCAP files as the mcap package reads them: [topic, encoding, value or hex]."""

import json
import sys

from mcap.reader import make_reader

messages = []
for path in sys.argv[1:]:
    with open(path, "rb") as file:
        for _, channel, message in make_reader(file, validate_crcs=True).iter_messages(log_time_order=False):
            value = json.loads(message.data) if channel.message_encoding == "json" else message.data.hex()
            messages.append([channel.topic, channel.message_encoding, value])
print(json.dumps(messages))
