import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { ffmpegMicrophone, ffmpegSpeaker } from "../../robot/index.ts";
import { defer, tempFolder } from "../support/cleanup.ts";
import { startReins } from "../support/command.ts";
import { eventually } from "../support/eventually.ts";
import { descendants, output, startProcess } from "../support/process.ts";
import { openViewer } from "../video/viewer.ts";
import { hears, PAGE_HZ, pitchOf, ROBOT_HZ, secure, startTalkingBrowser } from "./tones.ts";

const PASSPHRASE = "seven gulls on a wire";

function lifetime() {
  const life = new AbortController();
  defer(() => life.abort());
  return life.signal;
}

test("a robot file's ALSA devices carry a tone each way, under a passphrase that no log or hub gets", async () => {
  const folder = tempFolder();
  const at = (name) => join(folder, name);
  // ALSA's file plugin stands in for a sound card. The pipe gives the microphone its pace.
  await output(["mkfifo", at("air")]);
  startProcess([
    "ffmpeg",
    "-v",
    "error",
    "-re",
    "-f",
    "lavfi",
    "-i",
    `sine=${ROBOT_HZ}:r=48000`,
    ..."-ac 2 -flush_packets 1 -f s16le -y".split(" "),
    at("air"),
  ]);
  writeFileSync(
    at("asound.conf"),
    `pcm.ear { type file; slave.pcm { type null }; file "/dev/null"; infile "${at("air")}" }
     pcm.mouth { type file; slave.pcm { type null }; file "${at("played")}" }`,
  );
  writeFileSync(at("robot.yaml"), "id: rover\naudio: { microphone: ear, speaker: mouth }\n");
  const env = { ALSA_CONFIG_PATH: at("asound.conf"), REINS_MEDIA_PASSPHRASE: PASSPHRASE };
  const [reins, browser] = await Promise.all([
    startReins(["run", at("robot.yaml")], { env }),
    startTalkingBrowser(),
  ]);
  const page = await openViewer(browser, secure(reins.url), { pin: reins.pin, passphrase: PASSPHRASE });
  await page.waitForFunction(() => robot.audio.talking.get().state === "off");
  const running = (pattern) => descendants(reins.pid).filter(({ command }) => pattern.test(command));
  expect(running(/^\S*ffmpeg /)).toEqual([]);

  await page.evaluate(() => robot.audio.listen(true));
  await hears(page, ROBOT_HZ);
  await page.evaluate(() => robot.audio.listen(false));
  await eventually(() => expect(running(/^\S*ffmpeg /)).toEqual([]));

  await page.evaluate(() => robot.audio.talk(true));
  await eventually(() => {
    const bytes = Uint8Array.from(readFileSync(at("played")).subarray(-4800));
    expect(pitchOf([...new Int16Array(bytes.buffer)])).toBe(PAGE_HZ);
  });

  const [hub] = running(/own-hub/);
  expect(readFileSync(`/proc/${hub.pid}/environ`, "utf8") + reins.log + reins.lines).not.toContain(
    PASSPHRASE,
  );
});

test("a device that is not there fails with its name", async () => {
  await expect(ffmpegMicrophone("nowhere").source(() => {}, lifetime())).rejects.toThrow(/nowhere/);
  const talk = (play) => {
    for (let count = 0; count < 100; count++) play(new Int16Array(480));
  };
  await expect(ffmpegSpeaker("nowhere").sink(talk, lifetime())).rejects.toThrow(/nowhere/);
});
