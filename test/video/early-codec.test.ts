import { expect, jest, test } from "@jest/globals";
import { connect } from "../../web/sdk/index.ts";
import { defer } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { descendants, isCodec } from "../support/process.ts";
import { startRig } from "../support/rig.ts";
import { flag, sending } from "./pictures.ts";

const codecs = () =>
  descendants(process.pid)
    .filter(isCodec)
    .map(({ pid }) => pid);

test("a viewer who joins starts the first camera's codec process, and opens no camera", async () => {
  const source = jest.fn();
  const rig = await startRig({ cameras: { front: { source }, rear: { source } } });
  const robot = await connect({ url: rig.url, key: rig.keys.viewer });
  defer(() => robot.close());
  await eventually(() => expect(codecs()).toHaveLength(1));
  expect(source).not.toHaveBeenCalled();

  await rig.robot.close();
  await eventually(() => expect(codecs()).toEqual([]));
});

test("the next recording finds its codec process started, and begins with a keyframe", async () => {
  const { robot } = await startRig({ cameras: { front: { source: sending(flag) } } });
  async function record() {
    const life = new AbortController();
    const { key } = await new Promise((onFrame) =>
      robot.tapCamera("front", { quality: "full", onFrame }, life.signal),
    );
    const used = codecs();
    life.abort();
    return { key, used };
  }

  const first = await record();
  const spare = await eventually(() => {
    const running = codecs();
    expect(running).toHaveLength(1);
    expect(running).not.toEqual(first.used);
    return running;
  });
  expect(robot.cameras.front.watched.get()).toBe(false);
  expect(await record()).toEqual({ key: true, used: spare });
});
