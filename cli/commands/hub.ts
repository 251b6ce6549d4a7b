import { Argument, type Command } from "commander";
import { keepHeapModerate } from "../../util/small-heap.ts";
import { unblockStandardStreams } from "../../util/standard-streams.ts";
import { addServeFlags, flag, parseUrl, type ServeFlags } from "../flags.ts";
import type { HubOptions } from "../hub.ts";
import { printReady, stopRequested } from "../output.ts";

const NAMES: NonNullable<HubOptions["service"]>[] = [
  "router",
  "session-auth",
  "signalling",
  "teleop",
  "encoder-farm",
];

export function addHubCommand(program: Command): void {
  addServeFlags(program.command("hub"))
    .description("run a hub with no robot: all five services, or one")
    .addArgument(new Argument("[service]").choices(NAMES))
    .addOption(flag("--valkey <url>", "where services in separate processes find each other"))
    .addOption(flag("--advertise <host>", "the name under which other services reach this one"))
    .addOption(flag("--livekit <url>", "the private address of a LiveKit that you run").argParser(parseUrl))
    .action(async (service: HubOptions["service"], flags: ServeFlags & HubOptions) => {
      unblockStandardStreams();
      const stop = stopRequested();
      const { startHub } = await import("../hub.ts");
      const hub = await startHub({ ...flags, service });
      keepHeapModerate();
      if (flags.json || !service || service === "router") printReady(flags, { url: hub.url }, hub.addresses);
      await stop;
      await hub.drain();
      await hub.close();
    });
}
