import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { RoomServiceClient } from "livekit-server-sdk";
import { startLiveKit } from "../../cli/livekit/server.ts";
import { LINGER_MS } from "../../media/sfu/room.ts";
import { hubSecrets, LIVEKIT_KEY } from "../../protocol/access/secrets.ts";
import { SignallingService } from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { BRIDGE_IDENTITY } from "../../protocol/sfu/identity.ts";
import { createLog } from "../../util/log.ts";
import { defer, tempFolder } from "../support/cleanup.ts";
import { eventually, gather } from "../support/eventually.ts";
import { startRig } from "../support/rig.ts";

test("the bridge keeps its connection to the room for the next viewer, and makes a lost one again only for a viewer", async () => {
  const state = tempFolder();
  const secrets = hubSecrets(state);
  const livekit = await startLiveKit({ secrets, host: undefined, freePorts: true, log: createLog("test") });
  defer(livekit.close);
  const rooms = new RoomServiceClient(livekit.url, LIVEKIT_KEY, secrets.livekit);
  const rig = await startRig({}, { state, rtc: true, livekit: livekit.url, host: "0.0.0.0" });
  const connections = async () => (await rooms.listParticipants("rover")).map(({ sid }) => sid);
  async function visit() {
    const life = new AbortController();
    gather(
      rig.client(SignallingService, rig.keys.viewer).join({ viewerId: "page" }, { signal: life.signal }),
    );
    // The bridge names itself once it is connected.
    await eventually(async () =>
      expect(await rooms.listParticipants("rover")).toMatchObject([{ name: "bridge" }]),
    );
    life.abort();
    return connections();
  }

  const first = await visit();
  await sleep(LINGER_MS + 6000);
  expect(await connections()).toEqual(first);

  await rooms.removeParticipant("rover", BRIDGE_IDENTITY);
  await sleep(1500);
  expect(await connections()).toEqual([]);
  expect(await visit()).not.toEqual(first);
});
