/** Finds or gets LiveKit's server. It imports no package, so that a checkout can run it beside `npm install`. */
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdir, mkdtemp, readFile, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { cacheFolder } from "../../util/install/cache.ts";
import { download } from "../../util/install/download.ts";
import { findProgram, isProgram, runProgram } from "../../util/install/programs.ts";
import { withProgress } from "../../util/install/progress.ts";

/** Later releases cannot be built by `go install`. */
export const LIVEKIT_VERSION = "1.13.5";

const NAME = "livekit-server";
const RELEASES = "https://github.com/livekit/livekit/releases/download";
const ARCHITECTURES: Partial<Record<NodeJS.Architecture, string>> = { x64: "amd64", arm64: "arm64" };

/** A network that drops what it forbids must not hold up the other way to get the server. */
const CHECKSUMS_TIMEOUT_MS = 15_000;
const VERSION_TIMEOUT_MS = 10_000;

const cached = (): string => cacheFolder(`livekit-${LIVEKIT_VERSION}`, NAME);

/** The server that REINS_LIVEKIT_SERVER names, or that is on PATH or in the cache. */
export function installedLiveKit(): string | undefined {
  const named = process.env.REINS_LIVEKIT_SERVER;
  if (named && !isProgram(named)) throw new Error(`REINS_LIVEKIT_SERVER names ${named}, which is no program`);
  return named ? resolve(named) : (fittingOnPath() ?? [cached()].find(isProgram));
}

/** An older server lacks WHIP or refuses Reins's settings, and another major version may do so. */
function fittingOnPath(): string | undefined {
  const program = findProgram(NAME);
  if (!program) return undefined;
  const { stdout } = spawnSync(program, ["--version"], { encoding: "utf8", timeout: VERSION_TIMEOUT_MS });
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0] ?? "unknown";
  const sameMajor = Number.parseInt(version, 10) === Number.parseInt(LIVEKIT_VERSION, 10);
  if (sameMajor && version.localeCompare(LIVEKIT_VERSION, "en", { numeric: true }) >= 0) return program;
  if (!isProgram(cached())) {
    process.stderr.write(
      `reins: ${program} is not used: its version is ${version}, and Reins needs ${LIVEKIT_VERSION} or a later 1.x\n`,
    );
  }
  return undefined;
}

/** The server's path. A missing one is fetched or built, which can take minutes and shows on standard error. */
export async function liveKitProgram(): Promise<string> {
  const found = installedLiveKit();
  if (!found) await install(cached());
  return found ?? cached();
}

/** Works in a scratch folder, so that an interrupted or a concurrent run never leaves half a program. */
async function install(program: string): Promise<void> {
  await mkdir(dirname(program), { recursive: true });
  const scratch = await mkdtemp(`${program}-`);
  const failures: string[] = [];
  try {
    for (const [name, way] of Object.entries({ download: downloadRelease, build })) {
      try {
        return await rename(await way(scratch), program);
      } catch (error) {
        failures.push(`  ${name}: ${(error as Error).message}`);
      }
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  throw new Error(
    `LiveKit's server is missing, and Reins could not get it.\n${failures.join("\n")}\n` +
      `Put ${NAME} on PATH ("brew install livekit" on macOS), name it in REINS_LIVEKIT_SERVER, or install Go. ` +
      "--no-rtc works now, with video through the router.",
  );
}

async function downloadRelease(scratch: string): Promise<string> {
  const architecture = ARCHITECTURES[process.arch];
  if (process.platform !== "linux" || !architecture) {
    throw new Error(`LiveKit has no release for ${process.platform} on ${process.arch}`);
  }
  const release = `${process.env.REINS_LIVEKIT_MIRROR || RELEASES}/v${LIVEKIT_VERSION}`;
  const name = `livekit_${LIVEKIT_VERSION}_linux_${architecture}.tar.gz`;
  const get = async (file: string, timeoutMs?: number): Promise<Buffer> => {
    await download(`${release}/${file}`, join(scratch, file), timeoutMs);
    return readFile(join(scratch, file));
  };
  const checksums = await get("checksums.txt", CHECKSUMS_TIMEOUT_MS);
  return withProgress(`downloading LiveKit ${LIVEKIT_VERSION}`, async () => {
    const archive = await get(name);
    const digest = createHash("sha256").update(archive).digest("hex");
    if (!checksums.includes(`${digest}  ${name}`)) throw new Error(`${name} does not match its checksum`);
    await runProgram(["tar", "-xzf", name, NAME], { cwd: scratch });
    return join(scratch, NAME);
  });
}

/** Go checks what it fetches against its own checksum database. */
async function build(scratch: string): Promise<string> {
  if (!findProgram("go")) throw new Error("Go is not installed");
  const source = `github.com/livekit/livekit-server/cmd/server@v${LIVEKIT_VERSION}`;
  await withProgress(`building LiveKit ${LIVEKIT_VERSION} with Go, which takes minutes, once`, () =>
    runProgram(["go", "install", source], { cwd: scratch, env: { GOBIN: scratch, CGO_ENABLED: "0" } }),
  );
  return join(scratch, "server");
}
