import { create } from "@bufbuild/protobuf";
import { defaultPanels } from "../../../protocol/default-panels.ts";
import { checkedFix, FIX_LIFETIME_MS } from "../../../protocol/encodings/gps.ts";
import { fromJsonText } from "../../../protocol/encodings/json.ts";
import { FixSchema } from "../../../protocol/gen/reins/v1/status_pb.ts";
import { after, within } from "../../../util/async/lifetime.ts";
import { follow } from "../../../util/async/value.ts";
import type { BridgeContext } from "../context.ts";
import type { Channels, TappedFrame } from "./channels.ts";

/** Puts the fix of the robot's GPS channel on its heartbeat. Every viewer sees that, so a channel with a scope is left out. */
export function reportFix(
  { manifest, fix, signal }: Pick<BridgeContext, "manifest" | "fix" | "signal">,
  { tap }: Pick<Channels, "tap">,
): void {
  let tapped: { name: string | undefined; life: AbortController } | undefined;
  let expiry: AbortController | undefined;
  const take = ({ payload }: TappedFrame): void => {
    expiry?.abort();
    fix.set(fixIn(payload));
    expiry = within(signal);
    after(FIX_LIFETIME_MS, expiry.signal, () => fix.set(undefined));
  };
  follow(manifest, signal, ({ channels }) => {
    const name = defaultPanels({ channels: channels.filter(({ requiredScope }) => !requiredScope) })
      .street_map.fix;
    if (name === tapped?.name) return;
    tapped?.life.abort();
    fix.set(undefined);
    tapped = { name, life: within(signal) };
    if (name) tap(name, take, tapped.life.signal);
  });
}

/** A frame that was encoded elsewhere may hold anything. */
function fixIn(payload: Uint8Array): ReturnType<BridgeContext["fix"]["get"]> {
  try {
    const checked = checkedFix(fromJsonText(new TextDecoder().decode(payload)));
    return checked ? create(FixSchema, checked) : undefined;
  } catch {
    return undefined;
  }
}
