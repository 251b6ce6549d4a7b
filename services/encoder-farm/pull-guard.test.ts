import { expect, test } from "@jest/globals";
import { PullList } from "./pull-guard.ts";

const list = new PullList(["10.0.5.0/24", "192.0.2.7", "Gate.example", "fd00::/8"]);

test.each([
  "rtsp://10.0.5.9/live",
  "rtsps://a:b@192.0.2.7:8554",
  "rtsp://GATE.example/1",
  "rtsp://[fd00::1]/",
])("%s is allowed", (address) => {
  expect(list.check(address)).toBeInstanceOf(URL);
});

test.each([
  "rtsp://10.0.6.9/live",
  "rtsp://10.0.5.9@192.0.2.8/",
  "rtsp://10.0.5.9.example/",
  "rtsp://gate.example.org/",
  "rtsp://167773449/",
  "http://10.0.5.9/",
  "file:///etc/passwd",
  "10.0.5.9",
])("%s is refused", (address) => {
  expect(() => list.check(address)).toThrow(/may not pull|only rtsp/);
});

test("with no list nothing is allowed", () => {
  expect(() => new PullList([]).check("rtsp://127.0.0.1/")).toThrow("--farm-pull");
});

test.each(["10.0.0.0/33", "10.0.0.0/", "rtsp://camera", "*", ""])("the entry %j is refused", (entry) => {
  expect(() => new PullList([entry])).toThrow("--farm-pull takes");
});
