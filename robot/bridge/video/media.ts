import { create } from "@bufbuild/protobuf";
import { type EncodedFrame, Rendition } from "../../../media/video/rendition.ts";
import { MediaOfferSchema } from "../../../protocol/gen/reins/v1/camera_pb.ts";
import { within } from "../../../util/async/lifetime.ts";
import { follow } from "../../../util/async/value.ts";
import { whileTrue } from "../../../util/async/while.ts";
import type { Channels } from "../channels/channels.ts";
import { rx } from "../channels/declare.ts";
import type { BridgeContext } from "../context.ts";
import type { HubRoom } from "../sfu/room.ts";
import { RunningCamera } from "./camera.ts";
import { HubVideo } from "./hub-video.ts";
import { checkedSettings } from "./settings.ts";
import { tapCamera } from "./tap.ts";
import type { Camera, CameraOptions, Media, MediaOptions } from "./types.ts";
import { whipSource } from "./whip-source.ts";

export type { Media, MediaOptions };

const MAX_CAMERAS = 64;

const READY_JPEG = {
  id: "jpeg.v1",
  encode: ({ data, width, height }: EncodedFrame) => ({ payload: data, meta: { w: width, h: height } }),
};

export function startMedia<Name extends string>(
  context: BridgeContext,
  channels: Pick<Channels, "add" | "useCameras">,
  rooms: HubRoom[],
  options: MediaOptions<Name>,
): Media<Name> {
  const life = within(context.signal);
  const { signal } = life;
  const hubs = rooms.map((room) => new HubVideo(room, context, within(signal, room.hub.signal).signal));
  const all: RunningCamera[] = [];
  const cameras: Record<string, Camera> = Object.create(null);

  function offer(): void {
    const offered = all.map(({ camera, settings, hz, problem, farmProblem, pipeline, projection }) => ({
      projection: projection.get(),
      name: camera.name,
      maxHz: settings.maxHz,
      hz: hz.get(),
      problem: problem.get() || farmProblem.get(),
      whip: settings.whip,
      farm: settings.farm,
      transcoded: pipeline.unfit.get(),
      h264Problem: pipeline.noH264.get(),
    }));
    context.offer({ media: create(MediaOfferSchema, { cameras: offered }) });
  }

  /** The camera's channel, for programs, recordings and the farm: always at full size. */
  function offerJpegChannel({ camera, settings, pipeline }: RunningCamera): void {
    const port = channels.add(camera.name, rx(READY_JPEG, { delivery: "latest", maxHz: settings.maxHz }));
    whileTrue(port.watched, signal, (watching) => {
      const rendition = new Rendition({ small: false, jpeg: true }, { ...settings, maxBitrate: Infinity });
      rendition.carriers.add({ ready: true, send: (frame) => port.send(frame, frame.captureMs) });
      pipeline.add(rendition, watching);
    });
  }

  function addCamera(name: string, options: CameraOptions = {}): Camera {
    if (name in cameras) throw new Error(`camera ${JSON.stringify(name)} is declared twice`);
    if (all.length >= MAX_CAMERAS) throw new Error(`a robot has at most ${MAX_CAMERAS} cameras`);
    const settings = checkedSettings(name, options, context.mediaKey !== undefined);
    if (settings.whip) settings.source = whipSource(rooms);
    const running = new RunningCamera(name, options, settings, { ...context, signal });
    offerJpegChannel(running);
    for (const hub of hubs) hub.add(running);
    all.push(running);
    cameras[name] = running.camera;
    const { problem, farmProblem, hz, pipeline, projection } = running;
    for (const value of [problem, farmProblem, hz, projection, pipeline.unfit, pipeline.noH264])
      follow<unknown>(value, signal, offer);
    return running.camera;
  }

  for (const [name, camera] of Object.entries<CameraOptions>(options.cameras ?? {})) addCamera(name, camera);
  // biome-ignore lint/correctness/useHookAtTopLevel: it is no React hook
  channels.useCameras((name, declared) => cameras[name] ?? addCamera(name, declared));

  async function close(): Promise<void> {
    life.abort();
    await Promise.all(hubs.map(({ closed }) => closed));
  }
  const tap: Media["tapCamera"] = (name, given, tapping) => {
    const running = all.find(({ camera }) => camera.name === name);
    if (!running) throw new Error(`camera ${JSON.stringify(name)} is not declared`);
    tapCamera(running, given, context.log, within(signal, tapping).signal);
  };
  return { cameras: cameras as Record<Name, Camera>, addCamera, tapCamera: tap, close };
}
