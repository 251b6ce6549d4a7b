import { expect, test } from "@jest/globals";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { startBrowser } from "../support/browser.ts";
import { openDrive } from "../support/driver.ts";
import { startRig } from "../support/rig.ts";
import { hasControl, openWithKey, PHONE, press, recordMotors, says } from "./pages.ts";

test("a driver on a phone takes over from a program, which may drive again only after a handback", async () => {
  const motors = recordMotors({});
  const rig = await startRig({ drive: motors.drive, layout: "teleop" });
  const program = () => openDrive(rig.client(TeleopService, rig.keys.other));
  const page = await openWithKey(await startBrowser(), rig.url, rig.keys.driver, PHONE);
  const first = program();
  first.hold({ vx: 0.5 });
  await motors.run({ vx: 0.5 });
  await says(page, "It is a program");

  await press(page, "Take control");
  await hasControl(page);
  await motors.run({ vx: 0, cause: "taken_over" });
  expect((await first.hear("ended")).code).toBe("taken_over");
  await says(page, "other may not drive until you hand back");

  await press(page, "Give up control");
  await says(page, "until a person hands back");
  expect((await program().hear("ended")).code).toBe("taken_over");

  await press(page, "Hand back");
  await says(page, "Handed back: other may take control again");
  await program().hear("granted");
  await says(page, "other is driving");
});
