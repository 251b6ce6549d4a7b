/** The real parts that tests and benchmarks use. */
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { liveKitProgram } from "../../cli/livekit/install.ts";
import { cacheFolder } from "../../util/install/cache.ts";
import { findProgram, runProgram } from "../../util/install/programs.ts";
import { withProgress } from "../../util/install/progress.ts";
import { PACKAGE_ROOT } from "../../util/package.ts";
import { hashOf, keepFresh } from "./fresh.ts";
import { installPythonPackage } from "./python-package.ts";

/** Debian's packages, each with the programs that show it or its like to be there. */
const DEBIAN: Record<string, string[]> = {
  chromium: ["chromium", "chromium-browser", "google-chrome"],
  cmake: ["cmake"],
  curl: ["curl"],
  ffmpeg: ["ffmpeg"],
  "firefox-esr": ["firefox-esr", "firefox"],
  "g++": ["g++"],
  git: ["git"],
  "gstreamer1.0-tools gstreamer1.0-plugins-good": ["gst-launch-1.0"],
  iproute2: ["ip"],
  "libnss3-tools": ["certutil"],
  make: ["make"],
  nftables: ["nft"],
  openssl: ["openssl"],
  systemd: ["systemd-analyze"],
  "vde-switch": ["vde_switch"],
  "vde-wirefilter": ["wirefilter"],
  "webkit2gtk-driver gstreamer1.0-libav": ["WebKitWebDriver"],
  wget: ["wget"],
  xvfb: ["Xvfb"],
};

/** From conda-forge, since Debian's are too old or start a service. */
const CONDA: Record<string, string> = {
  caddy: "caddy",
  "docker-compose": "docker-compose",
  etcd: "etcd",
  grpcurl: "grpcurl",
  "kube-apiserver": "kubernetes-server=1.34",
  kubectl: "kubernetes-client=1.34",
  nginx: "nginx",
  "valkey-server": "valkey-server=9",
};

const TOOLS = cacheFolder("test-tools");
const PYTHON_PACKAGES = hashOf("test/python/requirements*.txt");
/** One for each set of packages, so that two checkouts do not rebuild it under each other's tests. */
const PYTHON = cacheFolder(`test-python-${PYTHON_PACKAGES.slice(0, 8)}`);
const ROS_PACKAGES = hashOf("test/ros2/{install.sh,requirements.txt}", "test/ros2/packages/**");
const ROS = cacheFolder(`test-ros2-${ROS_PACKAGES.slice(0, 8)}`);

/** The oldest and the newest release that Reins supports. They stay off PATH, which has the system's. */
export const FFMPEG_RELEASES = ["4.4", "9"];
export const ffmpegFolder = (release: string): string => cacheFolder(`test-ffmpeg-${release}`);

const MEDIAMTX_FOLDER = cacheFolder("test-mediamtx");
export const MEDIAMTX: string = findProgram("mediamtx") ?? join(MEDIAMTX_FOLDER, "bin", "mediamtx");

/** The variables under which tests find their tools. */
export async function testEnvironment(): Promise<NodeJS.ProcessEnv> {
  return {
    PATH: [join(TOOLS, "bin"), process.env.PATH, join(PYTHON, "bin"), "/usr/sbin", "/sbin"].join(delimiter),
    REINS_LIVEKIT_SERVER: await liveKitProgram(),
    REINS_TEST_PYTHON: process.env.REINS_TEST_PYTHON ?? join(PYTHON, "bin", "python"),
    REINS_TEST_ROS: process.env.REINS_TEST_ROS ?? ROS,
  };
}

export function installTestTools(): Promise<unknown>[] {
  process.env.PATH = [process.env.PATH, "/usr/sbin", "/sbin"].join(delimiter);
  const debian = installFromDebian();
  // A failure of Debian's packages is reported once, by its own promise.
  const ros = debian.then(installRos, () => {});
  return [liveKitProgram(), debian, ros, installFromConda(), installPython(), installPythonPackage()];
}

async function installFromDebian(): Promise<void> {
  const missing = Object.keys(DEBIAN).filter((name) => !findProgram(...(DEBIAN[name] as string[])));
  if (process.env.REINS_TEST_CHROMIUM && missing[0] === "chromium") missing.shift();
  if (missing.length === 0) return;
  const asRoot = process.getuid?.() === 0 ? [] : ["sudo", "-n"];
  const apt = (...args: string[]): Promise<void> =>
    runProgram(["env", ...asRoot, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", ...args]);
  if (!findProgram("apt-get") || spawnSync("env", [...asRoot, "true"]).status !== 0) {
    throw new Error(`the tests need more programs. On Debian: sudo apt-get install ${missing.join(" ")}`);
  }
  await withProgress(`installing ${missing.join(", ")}`, async () => {
    await apt("update");
    await apt("install", "-y", "--no-install-recommends", ...missing.flatMap((names) => names.split(" ")));
  });
}

async function installFromConda(): Promise<void> {
  // One after another, since they share micromamba's cache and many of their packages.
  if (!Object.keys(CONDA).every((program) => findProgram(program))) await installCondaPackages(TOOLS, CONDA);
  if (!findProgram("mediamtx")) await installCondaPackages(MEDIAMTX_FOLDER, { mediamtx: "mediamtx=1.17.1" });
  for (const release of FFMPEG_RELEASES)
    await installCondaPackages(ffmpegFolder(release), { [`ffmpeg ${release}`]: `ffmpeg=${release}.*=gpl*` });
}

/** Makes a folder whose `bin` has these programs, each from the package beside it. */
export async function installCondaPackages(folder: string, programs: Record<string, string>): Promise<void> {
  const packages = Object.values(programs);
  await keepFresh({
    doing: `installing ${Object.keys(programs).join(", ")}`,
    stamp: join(folder, ".stamp"),
    fingerprint: packages.join(" "),
    run: async () => {
      if (!findProgram("micromamba")) {
        throw new Error(`the tests need micromamba on PATH, which gets ${packages.join(", ")}`);
      }
      rmSync(folder, { recursive: true, force: true });
      await runProgram([
        "micromamba",
        "create",
        "-y",
        "-p",
        folder,
        "--override-channels",
        "-c",
        "conda-forge",
        ...packages,
      ]);
    },
  });
}

async function installPython(): Promise<void> {
  if (process.env.REINS_TEST_PYTHON) return;
  await keepFresh({
    doing: "installing the tests' Python packages",
    stamp: join(PYTHON, ".stamp"),
    fingerprint: PYTHON_PACKAGES,
    run: async () => {
      await runProgram(["python3", "-m", "venv", "--clear", PYTHON]);
      const pip = (...args: string[]): Promise<void> =>
        runProgram([join(PYTHON, "bin", "pip"), "install", ...args], {
          cwd: join(PACKAGE_ROOT, "test", "python"),
        });
      await pip("-r", "requirements.txt");
      await pip("--no-deps", "-r", "requirements-alone.txt");
    },
  });
}

async function installRos(): Promise<void> {
  if (process.env.REINS_TEST_ROS) return;
  await keepFresh({
    doing: "installing ROS 2 for the tests",
    stamp: join(ROS, ".stamp"),
    fingerprint: ROS_PACKAGES,
    run: () => runProgram([join(PACKAGE_ROOT, "test", "ros2", "install.sh"), ROS]),
  });
}
