import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { findProgram } from "../../util/install/programs.ts";
import { eventually } from "./eventually.ts";
import { output, owned, signal } from "./process.ts";

const FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--disable-gpu",
  "--use-fake-device-for-media-stream",
  "--use-fake-ui-for-media-stream",
  // A test's namespace has no mDNS, and no name server to wait for.
  // The rest are the browser's own toolbar, which costs seconds of processor time for each page.
  "--disable-features=WebRtcHideLocalIpsWithMdns,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIReloadButton,InitialWebUI",
  "--host-resolver-rules=MAP *.google.com ~NOTFOUND, MAP *.googleapis.com ~NOTFOUND",
];

/** The same URL on this namespace's LAN address. A hub redirects it to HTTPS; with --plain-http it is no secure context. */
export function onLan(url) {
  const addresses = Object.values(networkInterfaces()).flat();
  const lan = addresses.find(({ family, internal }) => family === "IPv4" && !internal);
  if (!lan) throw new Error("this machine has no LAN address: run it through ./reins test");
  return url.replace(/127\.0\.0\.1|localhost/, lan.address);
}

/**
 * Playwright's Browser on real Chromium, on a host of network.ts if `host` is given. `open(url, contextOptions)` gives
 * a page with storage and a process of its own; its `errors` gathers what it throws. It takes any certificate,
 * unless `trusts` names the file of an authority to install as a user would.
 */
export async function startBrowser({ host, args = [], trusts } = {}) {
  const program =
    process.env.REINS_TEST_CHROMIUM ?? findProgram("chromium", "chromium-browser", "google-chrome");
  if (!program) throw new Error("Chromium is not on PATH: install it, or name it in REINS_TEST_CHROMIUM");
  const folder = mkdtempSync(join(tmpdir(), "reins-"));
  const executablePath = join(folder, "chromium");
  const words = [...(host?.prefix ?? []), program].map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  writeFileSync(executablePath, `#!/bin/sh\nexec ${words.join(" ")} "$@"\n`, { mode: 0o755 });
  if (trusts) await installAuthority(folder, trusts);
  const trust = trusts ? { env: { ...process.env, HOME: folder } } : {};
  const flags = [...FLAGS, ...(trusts ? [] : ["--ignore-certificate-errors"]), ...args];
  const removeFolder = () => rmSync(folder, { recursive: true, force: true });
  const browser = await chromium.launch({ executablePath, args: flags, ...trust }).catch((error) => {
    removeFolder();
    throw error;
  });
  browser.once("disconnected", removeFolder);

  browser.open = async (url, contextOptions = {}) => {
    const context = await browser.newContext({ viewport: { width: 1024, height: 640 }, ...contextOptions });
    const page = await context.newPage();
    page.errors = [];
    page.on("pageerror", (error) => page.errors.push(error));
    await page.goto(url);
    return page;
  };
  return owned(browser, browser.close.bind(browser));
}

async function installAuthority(home, file) {
  const database = join(home, ".pki", "nssdb");
  mkdirSync(database, { recursive: true });
  await output(["certutil", "-d", `sql:${database}`, "-N", "--empty-password"]);
  await output(["certutil", "-d", `sql:${database}`, "-A", "-t", "C,,", "-n", "hub", "-i", file]);
}

/** Signs in to the cockpit, and waits until the sign-in form has gone. */
export async function signIn(page, pin, name?) {
  const field = page.getByLabel("PIN", { exact: false }).first();
  if (name) await page.getByLabel(/name/i).fill(name);
  await field.fill(pin);
  await page.getByRole("button", { name: "Connect", exact: true }).click();
  await field.waitFor({ state: "detached" });
}

/** Waits until the page's first `<video>` has shown this many more frames. */
export async function seeVideo(page, frames = 3) {
  const shown = () => document.querySelector("video")?.getVideoPlaybackQuality().totalVideoFrames ?? 0;
  const wanted = (await page.evaluate(shown)) + frames;
  await page.waitForFunction(`(${shown})() >= ${wanted}`, undefined, { polling: 50 });
}

/** Holds a key until the check passes, and leaves it down. A busy machine can cause a stop, which needs a fresh press. */
export function holdUntil(page, key, check) {
  return eventually(async () => {
    await page.keyboard.up(key);
    await page.keyboard.down(key);
    await eventually(check, 2000);
  }, 40_000);
}

/** The process that runs a page. Ask before a timed step: it takes a moment. */
export async function pagePid(page) {
  const session = await page.context().newCDPSession(page);
  const events = [];
  session.on("Tracing.dataCollected", ({ value }) => events.push(...value));
  const complete = new Promise((resolve) => session.once("Tracing.tracingComplete", resolve));
  await session.send("Tracing.start", { traceConfig: { includedCategories: ["blink.user_timing"] } });
  const mark = crypto.randomUUID();
  await page.evaluate((mark) => void performance.mark(mark), mark);
  await session.send("Tracing.end");
  await complete;
  await session.detach();
  return events.find(({ name }) => name === mark).pid;
}

/** Kills the page's process, so that none of its handlers runs. SIGSTOP freezes it. */
export async function killPage(page, name = "SIGKILL") {
  signal(await pagePid(page), name);
}
