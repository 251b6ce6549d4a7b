import type { IceServer } from "node-datachannel";

/** RFC 8445, section 5.1.2. */
const HIGHEST_PRIORITY = 2 ** 31 - 1;

/** The TURN servers in a WHIP answer's Link header (RFC 9725, section 4.6). The sender's library has TURN over UDP alone. */
export function turnServersIn(link: string): IceServer[] {
  const links = link.matchAll(/<turn:\[?([^>\]]+)\]?:(\d+)\?transport=udp>([^<]*)/g);
  return [...links].map(([, hostname = "", port, parameters = ""]) => ({
    hostname,
    port: Number(port),
    username: /username="([^"]*)"/.exec(parameters)?.[1],
    password: /credential="([^"]*)"/.exec(parameters)?.[1],
    relayType: "TurnUdp",
  }));
}

/**
 * The sender's library tries only the first TCP candidate. This leaves the one at the hub's own address, or else any
 * that is not loopback, so that later attempts try others.
 */
export function withOneTcpCandidate(sdp: string, hubHost: string): string {
  const all = sdp.match(/^a=candidate:\S+ 1 tcp .*\r\n/gim) ?? [];
  const remote = all.filter((line) => !/ (127\.[\d.]+|::1) /.test(line));
  const kept =
    all.find((line) => line.includes(` ${hubHost} `)) ?? remote[Math.floor(Math.random() * remote.length)];
  return sdp.replace(/^a=candidate:\S+ \d tcp .*\r\n/gim, (line) => (line === kept ? line : ""));
}

/**
 * Given the sender's addresses, LiveKit checks them before its answer has arrived. The sender's library then at times
 * takes the address of that check for a TCP one, and never connects. Without them, LiveKit waits to be checked.
 */
export function withoutCandidates(sdp: string): string {
  return sdp.replace(/^a=(candidate:|end-of-candidates).*\r\n/gm, "");
}

/**
 * The sender's library waits 2 s for a candidate that ranks above the one that works, and LiveKit ranks all its
 * addresses alike, in any order. This puts first those at which the hub has just answered.
 */
export function withHubFirst(sdp: string, hubAddresses: string[]): string {
  const own: string[] = [];
  const others = sdp.replace(
    /^(a=candidate:\S+ 1 udp) \d+ ((\S+) .*\r\n)/gim,
    (line, head, tail, address) => {
      if (!hubAddresses.includes(address)) return line;
      own.push(`${head} ${HIGHEST_PRIORITY} ${tail}`);
      return "";
    },
  );
  return others.replace(/^(?=a=(candidate:|end-of-candidates))|$(?![\s\S])/m, () => own.join(""));
}
