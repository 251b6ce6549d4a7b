import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { PACKAGE_PYTHON } from "../../scripts/setup/python-package.ts";
import { cacheFolder } from "../../util/install/cache.ts";
import { PACKAGE_ROOT } from "../../util/package.ts";
import { openPage } from "../cockpit/pages.ts";
import { startBrowser } from "../support/browser.ts";
import { tempFolder } from "../support/cleanup.ts";
import { startProcess } from "../support/process.ts";
import { driveUntil, signInAndTakeControl, stopAndGiveUpControl } from "./cockpit-steps.ts";

const read = (path) => readFileSync(join(PACKAGE_ROOT, path), "utf8");
const blocks = (language) =>
  [...read("docs/start/tutorial.md").matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(
    ([, block]) => block,
  );
const withoutPin = (line) => line.replace(/\d{6}/, "PIN");

test("the tutorial shows the robot file that it runs", () => {
  expect(blocks("yaml")).toEqual([read("examples/any-language/robot.yaml").replace(/^#.*\n/gm, "")]);
});

test("the tutorial's commands, as written, print what it shows", async () => {
  const commands = blocks("sh");
  const outputs = blocks("text").map((block) => block.trimEnd().split("\n").map(withoutPin));
  // The commands take the default ports, which are free in the tests' network namespace.
  const env = {
    HOME: tempFolder(),
    XDG_STATE_HOME: undefined,
    PATH: `${dirname(PACKAGE_PYTHON)}:${process.env.PATH}`,
    REINS_CACHE: cacheFolder(),
    REINS_NO_OPEN: "1",
    REINS_PICTURE: "160x90@15",
  };
  const runNext = () => startProcess(["bash", "-ec", commands.shift()], { cwd: PACKAGE_ROOT, env });
  const printsNext = (run) => {
    const expected = expect.arrayContaining(outputs.shift());
    return run.until(() => expect(run.lines.map(withoutPin)).toEqual(expected));
  };
  const browser = await startBrowser();
  const openCockpit = async (run) => {
    const pin = await run.until(() => /PIN +(\d{6})/.exec(run.lines.join("\n"))[1]);
    const page = await openPage(browser, "http://127.0.0.1:7780", { viewport: { width: 800, height: 520 } });
    await signInAndTakeControl(page, pin);
    return page;
  };

  const demo = runNext();
  await printsNext(demo);
  const simPage = await openCockpit(demo);
  const position = () => simPage.getByText(/^x -?\d/).textContent();
  const start = await position();
  await driveUntil(simPage, async () => expect(await position()).not.toBe(start));
  await stopAndGiveUpControl(simPage);
  await simPage.close();

  // For 2 s after a stop the robot refuses another caller's Move. A reader takes longer than that to get here.
  await sleep(2000);
  const move = runNext();
  await move.exited;
  expect(move.lines).toEqual(outputs.shift());
  expect(await runNext().exited).toMatchObject({ code: 0 });
  await demo.close();

  const cart = runNext();
  await printsNext(cart);
  const program = runNext();
  await driveUntil(await openCockpit(cart), () => expect(program.lines.at(-1)).toBe("motors 0.5 0.0"));
  await printsNext(program);
  expect({ commands, outputs }).toEqual({ commands: [], outputs: [] });
}, 180_000);
