import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import * as fc from "fast-check";
import { WatchResponseSchema } from "../gen/reins/v1/channel_pb.ts";
import { encodeParts } from "./encode-message.ts";

const batchOf = (sizes) => {
  const chunks = sizes.map((size, lane) => ({
    lane,
    data: new Uint8Array(size).fill(lane + 1),
    head: lane % 2 ? undefined : { size, meta: Uint8Array.of(lane) },
  }));
  return create(WatchResponseSchema, { message: { case: "batch", value: { chunks, clockMs: 7.5 } } });
};

test("the parts decode to the message, with its chunks in order", () => {
  const sizes = fc.array(fc.constantFrom(0, 1, 200, 16_383, 16_384, 100_000), { maxLength: 5 });
  const reencodes = (chosen) => {
    const message = batchOf(chosen);
    const decoded = fromBinary(WatchResponseSchema, Buffer.concat(encodeParts(WatchResponseSchema, message)));
    return (
      Buffer.compare(toBinary(WatchResponseSchema, decoded), toBinary(WatchResponseSchema, message)) === 0
    );
  };
  fc.assert(fc.property(sizes, reencodes), { seed: 1 });
});

test("a large payload is not copied, and a small message is one part", () => {
  const message = batchOf([100_000]);
  expect(encodeParts(WatchResponseSchema, message).at(-1)).toBe(message.message.value.chunks[0].data);
  expect(encodeParts(WatchResponseSchema, batchOf([200, 200]))).toHaveLength(1);
});
