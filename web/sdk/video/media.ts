import { after, onAbort, within } from "../../../util/async/lifetime.ts";
import type { RobotContext } from "../context.ts";
import type { PageRoom } from "../sfu/room.ts";
import type { Media } from "./types.ts";
import { View } from "./view.ts";

export type { Media };

/** A slow computer has drawn its page by then. */
const PREFETCH_MS = 3000;

export function startMedia(context: RobotContext, room: PageRoom): Media {
  /** The views that are not thumbnails. */
  const views = new Set<View>();
  // The largest counts even when it has no frame: a smaller view must not stand in for a dead camera.
  const mainView = (): View | undefined =>
    [...views].filter(({ area }) => area > 0).sort((a, b) => b.area - a.area)[0];
  const open = (element: HTMLElement | undefined, camera: string | undefined, thumbnail: boolean): View => {
    const life = within(context.signal);
    const isMainView = (): boolean => !thumbnail && mainView()?.camera === view.camera;
    const view: View = new View({ context, room, camera, thumbnail, isMainView }, element, life);
    if (!thumbnail) views.add(view);
    onAbort(life.signal, () => views.delete(view));
    return view;
  };
  /** The views that wait for an element. */
  const prefetched = new Set<View>();
  return {
    room: room.state,
    prefetch(camera) {
      const view = open(undefined, camera, false);
      prefetched.add(view);
      after(PREFETCH_MS, context.signal, () => prefetched.delete(view) && view.detach());
    },
    attach(element, camera, { thumbnail = false } = {}) {
      const view = [...prefetched].find((each) => each.camera === camera);
      if (!view || thumbnail || element instanceof HTMLVideoElement) return open(element, camera, thumbnail);
      prefetched.delete(view);
      view.place(element);
      return view;
    },
    shown() {
      const view = mainView();
      return view?.shown && { camera: view.camera, captureMs: view.shown.captureMs };
    },
  };
}
