import { defaultPanels, type Streams } from "../../../protocol/default-panels.ts";
import type { Group, Layout } from "../../../protocol/layout.ts";

/** The picture is large, over the log and its like; the maps, the controls and the rest stand beside it. Undefined when nothing is offered. */
export function layoutFromStreams(streams: Streams): Layout | undefined {
  const { video, map, map3d, teleop, buttons, chat, stats, plot, channels, api } = defaultPanels(streams);
  const { arm, log, diagnostics, explorer, street_map } = defaultPanels(streams);
  const cameras = streams.media?.cameras ?? [];
  const hasData = streams.channels.some(({ name }) => !cameras.some((camera) => camera.name === name));
  const maps = group("tabs", [
    (map.costmap ?? map.pose ?? map.path ?? map.scan) && map,
    (map3d.cloud ?? map3d.model ?? map3d.tf ?? map3d.markers) && map3d,
    street_map.fix && street_map,
  ]);
  const rest = group("tabs", [
    streams.drive && !streams.drive.noBase && teleop,
    Boolean(streams.drive?.streamOffers.length) && arm,
    stats.channel && stats,
    chat.messages && chat,
    buttons.buttons.length > 0 && buttons,
    hasData && channels,
    hasData && plot,
    streams.api && api,
  ]);
  const { inspect } = streams;
  const tools = group("tabs", [
    inspect?.diagnostics && diagnostics,
    inspect?.log && log,
    inspect?.graph && explorer,
  ]);
  const [main, second] = [cameras.length > 0 && video, maps].filter(Boolean) as Layout[];
  const wide = group("column", [main && { ...main, size: 2 }, tools && { ...tools, size: 1.2 }]);
  return group("row", [wide && { ...wide, size: 2 }, group("column", [second, rest])]);
}

function group(type: Group["type"], candidates: (Layout | false | "" | undefined)[]): Layout | undefined {
  const children = candidates.filter(Boolean) as Layout[];
  return children.length > 1 ? { type, children } : children[0];
}
