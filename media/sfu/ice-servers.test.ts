import { expect, test } from "@jest/globals";
import { withHubFirst } from "./ice-servers.ts";

const udp = (address, priority = 2130706431) => `a=candidate:7 1 udp ${priority} ${address} 7882 typ host`;
const sdpOf = (...lines) => ["m=video 9 UDP/TLS/RTP/SAVPF 96", "a=mid:0", ...lines, ""].join("\r\n");

test("the hub's own address goes first and ranks highest, and the others stay", () => {
  const answer = sdpOf(udp("127.0.0.1"), udp("192.0.2.70"), udp("192.0.2.7"), "a=end-of-candidates");
  expect(withHubFirst(answer, ["2001:db8::7", "192.0.2.7"])).toBe(
    sdpOf(udp("192.0.2.7", 2147483647), udp("127.0.0.1"), udp("192.0.2.70"), "a=end-of-candidates"),
  );
  expect(withHubFirst(answer, [])).toBe(answer);
});

test("an only candidate is kept", () => {
  expect(withHubFirst(sdpOf(udp("192.0.2.7")), ["192.0.2.7"])).toBe(sdpOf(udp("192.0.2.7", 2147483647)));
});
