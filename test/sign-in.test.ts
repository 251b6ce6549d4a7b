import { expect, test } from "@jest/globals";
import { SignallingService } from "../lib/gen/reins/v1/signalling_pb.ts";
import { connect } from "../web/sdk/index.ts";
import { startRig } from "./support/rig.ts";

test("smoke", async () => {
  const rig = await startRig();
  const token = await rig.signIn("Ada");
  expect((await rig.client(SignallingService, token).getRobot({})).manifest.id).toBe("rover");
  const page = await connect({ url: rig.url, key: rig.keys.driver });
  expect(page.id).toBe("rover");
  page.close();
});
