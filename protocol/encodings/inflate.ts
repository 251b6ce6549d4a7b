/** Undoes zlib, in a browser or in Node. It throws unless exactly `size` bytes come out. */
export async function inflate(compressed: Uint8Array, size: number): Promise<Uint8Array> {
  const bytes = new Uint8Array(size);
  // Making a Blob would block a page's thread until the browser's main process answers.
  const source = new Response(compressed as Uint8Array<ArrayBuffer>).body as ReadableStream<
    Uint8Array<ArrayBuffer>
  >;
  const reader = source.pipeThrough<Uint8Array>(new DecompressionStream("deflate")).getReader();
  let filled = 0;
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    if (filled + read.value.length > size) {
      await reader.cancel();
      throw new Error(`the frame holds more than the ${size} bytes that its meta says`);
    }
    bytes.set(read.value, filled);
    filled += read.value.length;
  }
  if (filled < size) throw new Error(`the frame holds ${filled} bytes, and its meta says ${size}`);
  return bytes;
}
