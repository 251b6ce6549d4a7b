import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { parseDocument, visit } from "yaml";
import { z } from "zod";
import { DEFAULT_QUALITY } from "../../media/video/images.ts";
import { withDefaults } from "../../media/video/picture.ts";
import { PACKAGE_ROOT } from "../../util/package.ts";
import { lcmGroup } from "../adapters/lcm/bus.ts";
import { Catalogue } from "../adapters/lcm/catalogue.ts";
import { twistMembers } from "../adapters/lcm/members.ts";
import { driveSchema } from "../adapters/lcm/motors.ts";
import { mergeSettings } from "../bridge/channels/settings.ts";
import { EPISODE_DEFAULTS } from "../record/episodes/settings.ts";
import { DEFAULT_MAX_MB, INCIDENT_DEFAULTS } from "../record/record.ts";
import { driveSettings } from "../safety/settings.ts";
import { readRobotFile } from "./read.ts";
import { robotFileSchema } from "./schema.ts";

const path = join(PACKAGE_ROOT, "examples", "robot-file", "reference.yaml");
const text = readFileSync(path, "utf8");

test("the reference shows every key", () => {
  const keys = new Set();
  JSON.stringify(z.toJSONSchema(robotFileSchema, { io: "input", unrepresentable: "any" }), (key, value) => {
    if (key === "properties") for (const name of Object.keys(value)) keys.add(name);
    return value;
  });
  expect([...keys]).toEqual(expect.arrayContaining(["id", "max_bitrate", "watchdog_ms", "pin_daemon"]));
  expect([...keys].filter((key) => !new RegExp(`\\b${key}:\\s`).test(text))).toEqual([]);
});

test("what the reference calls a default is one", () => {
  const marked = [];
  visit(parseDocument(text), {
    Pair(_index, { key, value }) {
      if (value.comment?.startsWith(" default")) marked.push([key.value, value.toJSON()]);
    },
  });
  const caps = withDefaults({});
  const { encoding, delivery, maxHz: rate, paced, resendOnSubscribe } = mergeSettings("health", []);
  const base = driveSchema(new Catalogue(), "CMD_VEL", undefined);
  const { address, port, ttl } = lcmGroup("udpm://");
  const defaults = [
    { version: 1, ...caps, quality: DEFAULT_QUALITY, encode: "robot" },
    { encoding, delivery, maxHz: rate, paced, resendOnSubscribe },
    { type: base.type, ...driveSettings({}) },
    driveSettings({ footprint: 1, obstacles: {} }).obstacles,
    {
      pin: "local",
      consent: "auto",
      maxMb: DEFAULT_MAX_MB,
      ...INCIDENT_DEFAULTS,
    },
    EPISODE_DEFAULTS,
    {
      url: `udpm://${address}:${port}?ttl=${ttl}`,
      twist: twistMembers(base),
    },
  ];
  const snake = ([key, value]) => [key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`), value];
  expect(marked).toEqual(
    defaults
      .flatMap(Object.entries)
      .filter(([, value]) => value !== undefined)
      .map(snake),
  );
  expect(readRobotFile(path).file.id).toBe("rover");
});
