/** Stands in for one container: its command, as its user, on a host of its own that sees only its own volumes. */
import { mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LIVEKIT_VERSION, liveKitProgram } from "../../cli/livekit/install.ts";
import { installFolder } from "../../scripts/setup/installs.ts";
import { findProgram } from "../../util/install/programs.ts";
import { PACKAGE_ROOT } from "../../util/package.ts";
import { output, procFile, signal, startProcess } from "../support/process.ts";

const DOCKERFILE = readFileSync(join(PACKAGE_ROOT, "Dockerfile"), "utf8");
const instruction = (name) => DOCKERFILE.match(new RegExp(`^${name} (.*)$`, "m"))[1];

/** Docker waits this long before it restarts a container. */
const RESTART_MS = 100;

/** A socket in /proc/net/tcp with no peer, in the state LISTEN. */
const LISTENING = /:0000 0A /;

/** A user namespace maps only one user, so there everything runs as that one. */
export const HAS_USERS = readFileSync("/proc/self/uid_map", "utf8").trim().split(/\s+/)[2] !== "1";

/** Whether the Dockerfile gives a new volume at this path to its user. Otherwise it belongs to root. */
export function imageOwns(path) {
  return DOCKERFILE.match(/install -d -o 1000 -g 1000 (.*)/)[1]
    .split(" ")
    .includes(path);
}

/** What stands in for an image: the folder that holds its programs, and what its own Dockerfile sets. */
async function imageOf(name) {
  const beside = (program) => dirname(realpathSync(findProgram(program)));
  if (name === "reins:local") {
    return {
      bins: [dirname(realpathSync(process.execPath)), join(installFolder("tarball"), "node_modules", ".bin")],
      entrypoint: JSON.parse(instruction("ENTRYPOINT")),
      environment: Object.fromEntries([instruction("ENV").split("=")]),
    };
  }
  if (name === `livekit/livekit-server:v${LIVEKIT_VERSION}`) {
    const program = realpathSync(await liveKitProgram());
    return { bins: [dirname(program)], entrypoint: [basename(program)] };
  }
  if (name.startsWith("valkey/valkey:9.")) return { bins: [beside("valkey-server")], entrypoint: [] };
  if (name.startsWith("caddy:2.")) return { bins: [beside("caddy")], entrypoint: [] };
  throw new Error(`nothing stands in for the image ${name}`);
}

/** Covers /srv with the volumes and the programs, which may lie where only root can go, and /tmp with an empty one. */
async function mountAll(host, stage, mounts, writableTmp) {
  const mount = (...args) => output([...host.prefix, "mount", ...args]);
  for (const { source, target, read_only } of mounts) {
    if (!target.startsWith("/srv/")) throw new Error(`the launcher mounts only under /srv, not at ${target}`);
    const point = join(stage, relative("/srv", target));
    const isFile = statSync(source).isFile();
    mkdirSync(isFile ? dirname(point) : point, { recursive: true });
    if (isFile) writeFileSync(point, "");
    await mount("-o", read_only ? "bind,ro" : "bind", source, point);
  }
  await mount("--rbind", stage, "/srv");
  await mount("-t", "tmpfs", "-o", writableTmp ? "rw" : "ro", "tmpfs", "/tmp");
}

/** `service` is from `docker-compose config`, with each volume's `source` a folder. */
export async function createContainer(service, host, stage) {
  const image = await imageOf(service.image);
  // A program finds its libraries through the folder above its own.
  const programs = image.bins.map((bin, index) => {
    const target = join("/srv/.image", String(index), basename(dirname(bin)));
    return { source: dirname(bin), target, read_only: true, bin: join(target, basename(bin)) };
  });
  const writableTmp = !service.read_only || service.tmpfs?.includes("/tmp");
  await mountAll(host, stage, [...programs, ...(service.volumes ?? [])], writableTmp);

  const PATH = [...programs.map(({ bin }) => bin), "/usr/bin", "/bin"].join(":");
  // A program from conda-forge looks for OpenSSL's files where it was installed, which this user may not enter.
  const defaults = { PATH, HOME: "/srv", OPENSSL_CONF: "/dev/null" };
  const variables = Object.entries({ ...defaults, ...image.environment, ...service.environment });
  const [user, group] = HAS_USERS && service.user ? service.user.split(":") : [];
  const inside = [
    ...[
      "setpriv",
      "--no-new-privs",
      ...(user ? [`--reuid=${user}`, `--regid=${group}`, "--clear-groups"] : []),
    ],
    ...["env", "-i", ...variables.map(([name, value]) => `${name}=${value}`)],
  ];
  const exec = (command) => output([...host.prefix, ...inside, ...command], { cwd: "/" });
  let stopped = false;

  const container = {
    host,
    exec,
    /** The present process, from `startProcess`. */
    run: undefined,
    /** Standard output, over all its restarts. */
    lines: [],
    start() {
      const command = [...inside, ...(service.entrypoint ?? image.entrypoint), ...service.command];
      const onLine = (line) => container.lines.push(line);
      container.run = startProcess(command, { host, cwd: "/", onLine, managed: true });
      if (service.restart !== "unless-stopped") return;
      container.run.exited.then(() => setTimeout(() => stopped || container.start(), RESTART_MS));
    },
    /** Has every container resolve a name so, until another host joins their network. */
    addHostName: (address, name) =>
      output([...host.prefix, "tee", "-a", "/etc/hosts"], { input: `${address} ${name}\n` }),
    async healthy() {
      const [form, ...words] = service.healthcheck.test;
      // The check is a Node program, and would take the processor from a service that has yet to listen.
      await container.run.until(() => {
        const sockets = procFile(host.pid, "net/tcp") + procFile(host.pid, "net/tcp6");
        if (!LISTENING.test(sockets)) throw new Error("it listens on no port");
      });
      await container.run.until(() =>
        exec(form === "CMD-SHELL" ? ["sh", "-c", ...words] : words).catch(async (error) => {
          await sleep(500);
          throw error;
        }),
      );
    },
    /** Kills all its processes. Its restart policy applies unless `restart` is false. */
    async crash({ restart = true } = {}) {
      stopped = !restart;
      const { run } = container;
      for (const { pid } of run.exit ? [] : [run, ...run.descendants()]) signal(pid, "SIGKILL");
      await run.exited;
    },
  };
  return container;
}
