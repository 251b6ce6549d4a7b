/**
 * Hosts made of network namespaces, on a bridge in this process's namespace. Run it under ./reins test or
 * ./reins isolated. A namespace has no name: it lives as long as a process that ends with this one.
 */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { output, owned, startProcess } from "./process.ts";

const ip = (prefix, ...commands) => output([...prefix, "ip", "-batch", "-"], { input: commands.join("\n") });
const nft = (prefix, rules) => output([...prefix, "nft", "-f", "-"], { input: rules });

const carries = (run, tap) =>
  run.until(async () => (await ip([], `link show ${tap}`)).match(/LOWER_UP/).length);

/** One direction of an adjustable link. With neither `megabits` nor `trace` its capacity has no limit. */
export interface LinkDirection {
  delayMs?: number;
  lossPercent?: number;
  /** Chooses the packets that are lost. */
  seed?: number;
  megabits?: number;
  /** The milliseconds from now at which 1500 bytes may pass, in order. It repeats. */
  trace?: number[];
}

/** IPv6 would give a link an address seconds after it is up, at which Chromium fails the requests that it has open. */
const NO_LATE_ADDRESS = "addrgenmode none";

/** Making a bridge is atomic, so two networks never take the same number. */
async function claimBridge() {
  for (let number = 0; ; number++) {
    try {
      await ip([], `link add reins${number} type bridge`);
      return number;
    } catch (error) {
      if (!error.stderr?.includes("File exists")) throw error;
    }
  }
}

/**
 * A network. This process is on it too, as `self`, which the hosts know by `aliases`. Closing it removes its hosts:
 * end their processes first.
 */
export async function createNetwork({ aliases = [] } = {}) {
  if (await ip([], "route show default")) {
    throw new Error("test hosts must not join a real network: run this through ./reins isolated");
  }
  const number = await claimBridge();
  const bridge = `reins${number}`;
  const self = { name: "self", aliases, address: `10.78.${number}.1`, prefix: [] };
  const folder = mkdtempSync(join(tmpdir(), "reins-"));
  const hostsFile = join(folder, "hosts");
  const hosts = [];
  const stack = new AsyncDisposableStack();
  let lastHost = 1;
  let lastCut = 0;
  stack.defer(() => rmSync(folder, { recursive: true }));
  stack.defer(() => ip([], `link del ${bridge}`));
  // A bridge otherwise changes its MAC as hosts join, which stalls those that knew the old one.
  const mac = `02:00:00:00:00:${number.toString(16)}`;
  await ip(
    [],
    `addr add ${self.address}/24 dev ${bridge}`,
    `link set ${bridge} address ${mac} ${NO_LATE_ADDRESS}`,
    `link set ${bridge} up`,
  );

  const start = (command) => stack.use(startProcess(command, { managed: true }));
  const writeHostsFile = () => {
    const lines = [self, ...hosts].map(({ address, name, aliases }) => [address, name, ...aliases].join(" "));
    writeFileSync(hostsFile, ["127.0.0.1 localhost", ...lines, ""].join("\n"));
  };
  writeHostsFile();

  async function namespace(name) {
    const script =
      'mount --bind "$0" /etc/hosts && hostname "$1" && ip link set lo up && echo ready && exec cat';
    const holder = start(["unshare", "-nmu", "sh", "-c", script, hostsFile, name]);
    await holder.until(() => holder.lines[0].length);
    // Entering a mount namespace would otherwise change the folder to its root.
    return { pid: holder.pid, prefix: ["nsenter", "-n", "-m", "-u", "-t", String(holder.pid), "--wd=."] };
  }

  /** Two taps, one on a device's side and one on the bridge's, for a program to join: not every kernel has netem. */
  async function addTaps(device) {
    const [near, far, stub] = ["a", "b", "s"].map((end) => device + end);
    stack.defer(() => ip([], ...[near, far, stub].map((name) => `link del ${name}`)));
    await ip(
      [],
      `link add ${stub} type bridge`,
      `link set ${stub} ${NO_LATE_ADDRESS}`,
      `link set ${stub} up`,
      `link set ${device} master ${stub} up`,
      ...[near, far].flatMap((tap) => [`tuntap add ${tap} mode tap`, `link set ${tap} ${NO_LATE_ADDRESS}`]),
      `link set ${near} master ${stub} up`,
      `link set ${far} master ${bridge} up`,
    );
    return [near, far];
  }

  async function joinSlowly(device, { delayMs = 0, jitterMs = 0, lossPercent = 0 }) {
    const [near, far] = await addTaps(device);
    const socket = join(folder, device);
    const hub = start(["vde_switch", "--hub", "--tap", near, "--sock", socket]);
    await carries(hub, near);
    const faults = ["-d", `${delayMs}+${jitterMs}`, "-l", String(lossPercent)];
    await carries(start(["wirefilter", "-v", `${socket}:tap://${far}`, ...faults]), far);
  }

  /** Resolves with the function that sets the link. */
  async function joinAdjustably(device) {
    const [near, far] = await addTaps(device);
    const link = start(["python3", join(import.meta.dirname, "link.py"), near, far]);
    await carries(link, far);
    return async (directions: { up?: LinkDirection; down?: LinkDirection }) => {
      const answered = link.lines.length;
      link.stdin.write(`${JSON.stringify(directions)}\n`);
      await link.until(() => link.lines[answered].length);
    };
  }

  /** Gives a router a private side with one host, which can dial out and cannot be dialled. */
  async function behindNat(router, name) {
    const inner = await namespace(name);
    await ip(
      router.prefix,
      `link add inside type veth peer name eth0 netns ${inner.pid}`,
      "addr add 192.168.77.1/24 dev inside",
      "link set inside up",
    );
    await ip(
      inner.prefix,
      "addr add 192.168.77.2/24 dev eth0",
      `link set eth0 ${NO_LATE_ADDRESS}`,
      "link set eth0 up",
      "route add default via 192.168.77.1",
    );
    await output([...router.prefix, "sh", "-c", "echo 1 > /proc/sys/net/ipv4/ip_forward"]);
    await nft(
      router.prefix,
      `table ip nat {
        chain out { type nat hook postrouting priority srcnat; oifname eth0 masquerade random; }
        chain in { type filter hook forward priority 0; iifname eth0 ct state new drop; }
      }`,
    );
    return inner;
  }

  /**
   * Adds a host, which the others find by `name` and `aliases`. `delayMs`, `jitterMs` and `lossPercent` apply to each
   * direction of its link. With `nat`, its `address` is its router's. Give it as `host` to `startProcess`,
   * `startReins` or `startBrowser`, or put its `prefix` before a command. An `adjustable` host has
   * `setLink({ up, down })`, to be called one at a time; `up` is what it sends.
   */
  async function addHost(name, { aliases = [], nat = false, adjustable = false, ...faults } = {}) {
    const index = ++lastHost;
    const address = `10.78.${number}.${index}`;
    const device = `r${number}h${index}`;
    const outer = await namespace(name);
    await ip(
      [],
      `link add ${device} type veth peer name eth0 netns ${outer.pid}`,
      `link set ${device} ${NO_LATE_ADDRESS}`,
    );
    stack.defer(() => ip([], `link del ${device}`));
    let setLink;
    if (adjustable) setLink = await joinAdjustably(device);
    else if (Object.keys(faults).length > 0) await joinSlowly(device, faults);
    else await ip([], `link set ${device} master ${bridge} up`);
    // The default route is for Chromium, which offers no address without one.
    await ip(
      outer.prefix,
      `addr add ${address}/24 dev eth0`,
      `link set eth0 ${NO_LATE_ADDRESS}`,
      "link set eth0 up",
      `route add default via ${self.address}`,
    );
    const { pid, prefix } = nat ? await behindNat(outer, name) : outer;
    const host = { name, aliases, address, device, pid, prefix, edge: outer.prefix, setLink };
    hosts.push(host);
    writeHostsFile();
    return host;
  }

  /**
   * Drops what `from` sends to `to`, silently, in that direction alone; leave one undefined to mean everyone else.
   * `only` narrows it in nftables' words, such as "meta l4proto udp". It resolves with a function that heals the cut.
   */
  async function cut(from, to, only = "") {
    const table = `ip cut_${number}_${++lastCut}`;
    const source = from ? from.address : `10.78.${number}.0/24`;
    const receivers = (to ? [to] : [self, ...hosts]).filter((host) => host !== from);
    const inEach = (rules) => Promise.all(receivers.map((host) => nft(host.edge ?? [], rules)));
    const rule = `iifname != lo ip saddr ${source} ${only} drop`;
    await inEach(`table ${table} { chain c { type filter hook prerouting priority raw; ${rule}; }; }`);
    let healing;
    const heal = () => (healing ??= inEach(`add table ${table}; delete table ${table}`));
    stack.defer(heal);
    return heal;
  }

  /** Gives a host, or its router, a new address, as a mobile network does. Nobody is told. */
  async function move(host) {
    const old = host.address;
    host.address = `10.78.${number}.${++lastHost}`;
    const route = `route add default via ${self.address}`;
    await ip(host.edge, `addr del ${old}/24 dev eth0`, `addr add ${host.address}/24 dev eth0`, route);
    writeHostsFile();
  }

  return owned({ self, hosts, bridge, addHost, cut, move }, () => stack.disposeAsync());
}
