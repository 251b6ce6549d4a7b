/** The child of a CodecProcess. It holds one picture, and answers each request on its standard input in turn. */
import { readSync, writevSync } from "node:fs";
import { getPriority, setPriority } from "node:os";
import { Decoder, Encoder } from "./codecs.ts";
import { type Libav, loadLibav } from "./libav.ts";
import { LENGTHS_BYTES, type LoadSettings, messageHead, type Reply, type Request } from "./messages.ts";
import { NativeBuffer, type Planes, Scaler } from "./pictures.ts";

const AV_LOG_FATAL = 8;

function read(buffer: Buffer): Buffer {
  for (let at = 0; at < buffer.length; ) {
    const count = readSync(0, buffer, at, buffer.length - at, null);
    if (count === 0) process.exit(0);
    at += count;
  }
  return buffer;
}

function write(reply: Reply, data: Buffer = Buffer.alloc(0)): void {
  writevSync(1, [messageHead(reply, data.length), data]);
}

function serve(av: Libav): never {
  const [raw, coded, rgb] = [new NativeBuffer(av), new NativeBuffer(av), new Scaler(av)];
  const decoders = new Map<string, Decoder>();
  const encoders = new Map<number, Encoder>();
  let picture: (Planes & { captureMs: number }) | undefined;

  function load(request: LoadSettings, dataBytes: number): typeof picture {
    const { format, width, height, captureMs } = request;
    read((width ? raw : coded).resize(dataBytes));
    if (width && height) return { ...raw.planes(format, { width, height }), captureMs };
    const decoder = decoders.get(format) ?? new Decoder(av, format);
    decoders.set(format, decoder);
    return decoder.decode(coded, dataBytes, request);
  }

  function handle(request: Request, dataBytes: number): Buffer | undefined {
    if (request.op === "load") picture = load(request, dataBytes) ?? picture;
    if (request.op === "close") encoders.get(request.stream)?.close();
    if (request.op !== "encode" && request.op !== "rgb") return undefined;
    if (!picture) throw new Error("no picture has been decoded");
    if (request.op === "rgb") return rgb.scale(picture, "rgb24", request).bytes;
    // On a busy computer the black box gives way to the driver's picture. x264's threads inherit this.
    if (request.stored === "compact" && encoders.size === 0) setPriority(Math.min(getPriority() + 5, 19));
    const encoder = encoders.get(request.stream) ?? new Encoder(av);
    encoders.set(request.stream, encoder);
    return encoder.encode(picture, request);
  }

  for (;;) {
    const lengths = read(Buffer.alloc(LENGTHS_BYTES));
    const request = JSON.parse(read(Buffer.alloc(lengths.readUInt32LE(0))).toString()) as Request;
    try {
      const data = handle(request, lengths.readUInt32LE(4));
      write(
        {
          picture: picture && { width: picture.width, height: picture.height, captureMs: picture.captureMs },
        },
        data,
      );
    } catch (error) {
      write({ error: (error as Error).message });
    }
  }
}

const av = loadLibav(process.argv[2] as string);
av?.setLogLevel(AV_LOG_FATAL);
if (av?.findEncoder("libx264")) serve(av);
const lacking = av
  ? "ffmpeg was built without libx264"
  : "ffmpeg has no shared libraries here (libavcodec, of ffmpeg 4.4 to 9)";
write({ unavailable: true, error: `${lacking}: install it, as with \`apt install ffmpeg\`` });
