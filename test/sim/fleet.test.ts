import { expect, test } from "@jest/globals";
import { signIn } from "../../web/sdk/index.ts";
import { runReins, startReins } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";

test("a demo fleet stands apart on the map and asks for help, and another demo joins its hub", async () => {
  const fleet = await startReins(["demo", "--robots", "2", "--id", "cart", "--no-rtc"]);
  const hub = await signIn({ url: fleet.url, key: (await fleet.event("ready")).key });
  const { stdout: key } = await runReins(["key", "add", "guest", "--role", "robot", "--state", fleet.state]);
  await startReins(["demo", "--id", "guest", "--hub", fleet.url], { env: { REINS_KEY: key } });

  await eventually(async () => {
    const robots = await hub.robots();
    expect(robots.map(({ id }) => id)).toEqual(["cart-1", "cart-2", "guest"]);
    expect(new Set(robots.map(({ status }) => status.fix.latitude)).size).toBe(3);
  });
  await eventually(async () =>
    expect(await hub.help.list()).toMatchObject([{ robot: "cart-2", cause: "asked" }]),
  );
  await eventually(async () =>
    expect((await hub.incidents("cart-2").list()).incidents).toMatchObject([{ marks: [{ cause: "help" }] }]),
  );
  expect(await runReins(["demo", "--robots", "0"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("1 to 100"),
  });
});
