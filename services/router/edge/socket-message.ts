import type { Duplex } from "node:stream";

const FINAL_BINARY_FRAME = 0x82;
/** Up to this size, one write of a copy costs less than a write of several buffers. */
const COPY_BYTES = 4 << 10;

/**
 * Writes parts as one binary WebSocket frame from a server (RFC 6455, 5.2). `ws` would send a fragment for each,
 * and every reader would then copy the whole message once more.
 */
export function writeMessage(connection: Duplex, parts: Uint8Array[], onWritten?: () => void): number {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const buffers = [frameHeader(length), ...parts];
  if (length <= COPY_BYTES) {
    connection.write(Buffer.concat(buffers), onWritten);
    return length;
  }
  connection.cork();
  for (const [index, buffer] of buffers.entries())
    connection.write(buffer, index === parts.length ? onWritten : undefined);
  connection.uncork();
  return length;
}

function frameHeader(length: number): Uint8Array {
  if (length < 126) return Buffer.from([FINAL_BINARY_FRAME, length]);
  if (length < 1 << 16) return Buffer.from([FINAL_BINARY_FRAME, 126, length >> 8, length]);
  const header = Buffer.alloc(10);
  header.set([FINAL_BINARY_FRAME, 127]);
  header.writeUInt32BE(length, 6);
  return header;
}
