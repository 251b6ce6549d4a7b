export { monotonicMs } from "../../../lib/clock/monotonic.ts";
export type * from "../../../lib/encodings/values.ts";
export type { LayoutSpec } from "../../../lib/layout/spec.ts";
export type { Received, Sent } from "./built-in.ts";
export type { TappedFrame } from "./channels.ts";
export type * from "./codec.ts";
export { cdr, converted, defineDecoder, defineEncoder, preEncoded, protobuf } from "./codecs.ts";
export type {
  ChannelDeclarations,
  Handler,
  Ports,
  Rx,
  RxOptions,
  RxPort,
  Send,
  Tx,
  TxOptions,
  TxPort,
} from "./declare.ts";
export { rx, tx } from "./declare.ts";
