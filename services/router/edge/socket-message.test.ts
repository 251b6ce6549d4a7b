import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { expect, test } from "@jest/globals";
import { Receiver } from "ws";
import { writeMessage } from "./socket-message.ts";

test.each([0, 125, 126, 4096, 4097, 65_535, 65_536, 1 << 24])(
  "ws reads %i bytes as one message",
  async (size) => {
    const bytes = randomBytes(size);
    const receiver = new Receiver({ maxFragments: 1 });
    const message = once(receiver, "message");
    const parts = [bytes.subarray(0, 7), bytes.subarray(7)];
    await new Promise((resolve) => expect(writeMessage(receiver, parts, resolve)).toBe(size));
    const [data, isBinary] = await message;
    expect([bytes.equals(data), isBinary]).toEqual([true, true]);
  },
);
