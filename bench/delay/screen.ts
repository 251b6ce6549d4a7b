/**
 * Runs in the page. For each frame on the screen: when it got there, the time drawn in it, and what the browser says of
 * its way. Beside them some whole frames, and what the SDK gives the cockpit to show.
 */
export async function watchScreen({ durationMs, code: { bits, rows }, fullWidth }) {
  const STILL_EVERY = 29;
  const source = document.querySelector("video, canvas");
  const isVideo = source instanceof HTMLVideoElement;

  const lumaOf = async (frame, y, height) => {
    const { width } = frame.visibleRect;
    const options = { rect: { x: 0, y, width, height } };
    const data = new Uint8Array(frame.allocationSize(options));
    await frame.copyTo(data, options);
    if (!/^(RGB|BGR)/.test(frame.format)) return data.subarray(0, width * height);
    const [r, b] = frame.format.startsWith("RGB") ? [0, 2] : [2, 0];
    const luma = new Uint8Array(width * height);
    for (let at = 0; at < luma.length; at++)
      luma[at] = 16.5 + 0.2568 * data[4 * at + r] + 0.5041 * data[4 * at + 1] + 0.0979 * data[4 * at + b];
    return luma;
  };
  const band = async (frame, index) => {
    const { width } = frame.visibleRect;
    const row = await lumaOf(frame, Math.floor(((index + 0.5) * rows * width) / fullWidth) & ~1, 2);
    const word = (first) =>
      Array.from({ length: bits }, (_, bit) =>
        row[Math.floor(((first + bit + 0.5) * width) / bits / 2)] > 125 ? 2 ** bit : 0,
      ).reduce((a, b) => a + b);
    return word(0) + word(bits) === 2 ** bits - 1 ? word(0) : undefined;
  };

  const [frames, kept, told] = [[], [], []];
  const read = async (way) => {
    const atMs = performance.now();
    const frame = new VideoFrame(source, isVideo ? {} : { timestamp: 0 });
    const keeps = frames.length % STILL_EVERY === 0;
    if (keeps) kept.push(frame);
    const seen = { ...way, atMs, width: frame.visibleRect.width, ticks: await band(frame, 0) };
    if (!keeps) frame.close();
    return seen;
  };
  let watching = true;
  const onFrame = (_now, { rtpTimestamp, receiveTime, processingDuration, presentationTime }) => {
    if (!watching) return;
    frames.push(read({ rtpTimestamp, receiveTime, processingDuration, presentationTime }));
    source.requestVideoFrameCallback(onFrame);
  };
  if (isVideo) source.requestVideoFrameCallback(onFrame);
  else globalThis.onDrawn = () => requestAnimationFrame(() => watching && frames.push(read({})));
  const unsubscribe = globalThis.view?.state.subscribe(({ ageMs }) =>
    told.push({ atMs: performance.now(), ageMs }),
  );

  const fromMs = performance.now();
  await new Promise((resolve) => setTimeout(resolve, durationMs));
  watching = false;
  unsubscribe?.();
  globalThis.stills = () =>
    Promise.all(
      kept.map(async (frame) => {
        const { width, height } = frame.visibleRect;
        const still = {
          width,
          height,
          number: await band(frame, 1),
          luma: (await lumaOf(frame, 0, height)).toBase64(),
        };
        frame.close();
        return still;
      }),
    );
  return { fromMs, toMs: performance.now(), frames: await Promise.all(frames), told };
}
