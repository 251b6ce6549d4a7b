import { writeFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { Role } from "../../../protocol/gen/reins/v1/permit_pb.ts";
import { tempFolder } from "../../../test/support/cleanup.ts";
import { authFilePath, readAuthFile } from "./auth-file.ts";
import { grantOfGroups, stillGrants, userIdOf } from "./oidc-grants.ts";

const FILE = `version: 1
oidc:
  issuer: https://login.test
  client_id: reins
  client_secret: hunter2
  groups:
    watchers: { role: viewer }
    rover: { role: driver, robots: [rover], scopes: [reset] }
    crane: { role: driver, robots: [crane], scopes: [reset, inspect] }
    trainees: { role: driver, scopes: [reset], max_speed: 0.2 }
    dock: { role: admin, robots: [dock] }
`;

function settingsOf(text) {
  const path = authFilePath(tempFolder());
  writeFileSync(path, text);
  return readAuthFile(path).oidc;
}

test.each([
  [["other", "constructor"], undefined],
  [["watchers"], { role: Role.VIEWER, robots: [] }],
  [["crane", "rover"], { role: Role.DRIVER, robots: ["crane", "rover"], scopes: ["reset"] }],
  [["watchers", "dock"], { role: Role.ADMIN, robots: ["dock"] }],
  [["trainees", "rover"], { robots: ["rover"], maxSpeed: undefined }],
  [["trainees", "watchers"], { role: Role.DRIVER, robots: [], maxSpeed: 0.2 }],
])("the groups %j give %j", (groups, expected) => {
  expect(grantOfGroups(settingsOf(FILE), groups)).toEqual(expected && expect.objectContaining(expected));
});

test.each([
  ["another group", "robots: [dock]", "robots: [pier]", true],
  ["the secret", "hunter2", "hunter3", true],
  ["its robots", "robots: [rover]", "robots: [pier]", false],
  ["its speed", "robots: [rover]", "robots: [rover], max_speed: 1", false],
  ["its name", "    rover:", "    rovers:", false],
  ["the provider", "login.test", "other.test", false],
  ["the whole section", /oidc:.*/s, "", false],
])("after a change to %s (%s, %s), that a session stands is %s", (_what, from, to, stands) => {
  const settings = settingsOf(FILE);
  const origin = { case: "userId", value: userIdOf(settings, "subject") };
  const session = { ...grantOfGroups(settings, ["rover"]), origin };
  expect(stillGrants(settingsOf(FILE.replace(from, to)), session)).toBe(stands);
});

test.each([
  "client_secret: |hunter2",
  "client_secret: *hunter2",
  "client_secret: [hunter2]",
  'client_secret: "hunter2',
  "client_secret hunter2",
  "client_secret hunter2:",
  "client_secret: hunter2\n  client_secret: hunter2",
])("the mistake %j is refused without the secret", (line) => {
  const read = () => settingsOf(FILE.replace("client_secret: hunter2", line));
  expect(read).toThrow("auth.yaml");
  expect(read).not.toThrow("hunter2");
});

test("a provider on another machine needs https", () => {
  expect(() => settingsOf(FILE.replace("https:", "http:"))).toThrow("expected an https:// address");
});
