/** The cockpit in Chromium: from a click, or a change of the address, to the frame that shows the answer. */
import { startBrowser } from "../../test/support/browser.ts";
import { signIn } from "../../web/sdk/index.ts";
import { ROBOT } from "./features.ts";
import { inPage } from "./web-sdk.ts";

/** In the page. */
function prepare({ echo, id, key, size, incidentId, incidentBytes }) {
  const drawn = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  async function shown(find) {
    for (const limit = performance.now() + 10_000; performance.now() < limit; ) {
      const found = await new Promise((resolve) => requestAnimationFrame(() => resolve(find())));
      if (found) return new Promise((resolve) => setTimeout(resolve, 0, found));
    }
    throw new Error(`${find} stays false on: ${document.body.textContent.trim().slice(0, 300)}`);
  }
  const all = (selector) => [...document.querySelectorAll(selector)];
  const textOf = (selector) => all(selector).reduce((text, { textContent }) => text + textContent, "");
  const number = (selector, pattern) => Number(pattern.exec(textOf(selector))?.[1] ?? 0);
  const says = (text) => shown(() => textOf("[role=status]").includes(text));
  const button = (name) =>
    all("button, [role=tab]").find((each) =>
      new RegExp(`^${name}( ?\\(\\d+\\))?$`).test((each.ariaLabel ?? each.textContent).trim()),
    );
  /** The panels' tabs act on the pointer's events. */
  function press(name) {
    const target = button(name);
    for (const type of ["pointerdown", "pointerup"])
      target.dispatchEvent(new PointerEvent(type, { bubbles: true }));
    target.click();
  }
  async function go(hash, ...names) {
    location.hash = hash;
    for (const name of names) {
      await shown(() => button(name));
      press(name);
      await drawn();
    }
  }
  const toPeople = () => go("robot=", "People", "Sessions");
  async function toRobot() {
    await go(`robot=${id}`, "Drive");
    await says("Nobody is driving");
  }
  /** React listens to the field's events, and ignores a value that is set through the element itself. */
  function fill(selector, value) {
    const [field] = all(selector);
    Reflect.set(Object.getPrototypeOf(field), "value", value, field);
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
  }
  async function toSignIn() {
    await go("robot=", "Sign out", "Use a key");
    fill("[name=key]", key);
  }
  const signedIn = () => shown(() => all(".desk-count, .status-line").length > 0);
  async function toNewSession() {
    await toSignIn();
    press("Connect");
    await signedIn();
  }
  const from = (before, act, find, after?) => ({
    before,
    call() {
      act();
      return find();
    },
    after,
  });
  const visit = (hash) => () => (location.hash = hash);
  const rows = (list) => all(`${list} li`).length + number(list, /(\d+) more: search/);

  globalThis.calls = {
    async echo(order) {
      const response = await fetch(echo.http, { method: "POST", body: orderOf(order) });
      const { byteLength } = await response.arrayBuffer();
      await drawn();
      await drawn();
      return byteLength;
    },
    "sign in": from(toSignIn, () => press("Connect"), signedIn),
    desk: from(toRobot, visit("robot="), () => shown(() => number(".desk-count", /(\d+) of \1 online/))),
    "open robot": from(toPeople, visit(`robot=${id}`), () => says("Nobody is driving")),
    explorer: from(
      toRobot,
      () => press("Explorer"),
      () => shown(() => number(".explorer .switch", /Topics (\d+)/)),
      () => toRobot().then(toPeople),
    ),
    "take control": from(
      toRobot,
      () => press("Take control"),
      () => says("You are driving"),
      toPeople,
    ),
    stop: from(
      toRobot,
      () => press("Stop"),
      () => says("Stop confirmed"),
      toPeople,
    ),
    "emergency stop": from(
      toRobot,
      () => press("Emergency stop"),
      () => says("By admin"),
      async () => {
        press("Reset");
        await shown(() => !button("Reset"));
      },
    ),
    button: from(
      () => go(`robot=${id}`, "Actions").then(() => shown(() => button("Beep"))),
      () => press("Beep"),
      () => shown(() => !["", "Sending"].includes(textOf(".actions .aside"))),
      () => toRobot().then(toPeople),
    ),
    "API call": from(
      async () => {
        await go(`robot=${id}`, "Console");
        await shown(() => button("Call"));
        fill(".console select", "update.log");
        await drawn();
      },
      () => press("Call"),
      () => shown(() => textOf(".console pre").includes("installed") && size.apiEntries),
      toPeople,
    ),
    log: from(
      toRobot,
      () => press("Log"),
      () => shown(() => number(".log li:last-child", /line (\d+)/)),
      () => toRobot().then(toPeople),
    ),
    "start episode": from(
      async () => {
        await toRobot();
        dispatchEvent(new KeyboardEvent("keydown", { code: "KeyP" }));
        await shown(() => button("Start episode P")?.disabled === false);
        fill("[aria-label=Task]", "wait");
        await drawn();
      },
      () => press("Start episode P"),
      () => shown(() => button("Discard Z")?.disabled === false),
      async () => {
        press("Discard Z");
        await shown(() => button("Start episode P"));
        await toPeople();
      },
    ),
    "claim help": from(
      () => go("robot=", "Help"),
      () => press("Claim"),
      () => shown(() => button("Give back")?.disabled === false),
      async () => {
        press("Give back");
        await shown(() => !button("Give back") && !button("Claim").disabled);
      },
    ),
    // A session keeps what it has downloaded.
    "download incident": from(toNewSession, visit(`robot=${id}&incident=${incidentId}`), () =>
      shown(() => all(".incident-facts").length > 0 && incidentBytes),
    ),
    "make key": from(
      async () => {
        await go("robot=", "People", "Keys");
        fill("[name=name]", "new");
      },
      () => press("Make key"),
      () => shown(() => textOf("[aria-label='New key']").includes("Copy the key")),
      async () => {
        const sdk = await import(`${location.origin}/reins.js`);
        await (await sdk.signIn({ key, url: location.origin })).admin.removeKey("new");
        await toPeople();
      },
    ),
    "list help": from(
      toPeople,
      () => press("Help"),
      () => shown(() => all(".help-row").length),
    ),
    "list incidents": from(toPeople, visit(`robot=${id}&incident=`), () =>
      shown(() => all(`a[href*="incident=${incidentId}"]`).length),
    ),
    "list keys": from(
      toPeople,
      () => press("Keys"),
      () => shown(() => rows("section[aria-label=Keys]")),
    ),
  };
}

export async function cockpit({ facts }, stack) {
  const { token } = await signIn(facts);
  const browser = stack.use(await startBrowser());
  const viewport = { width: 1280, height: 900 };
  const page = await browser.open(`${facts.url}/healthz`, { viewport, bypassCSP: true });
  await page.evaluate((token) => sessionStorage.setItem(`reins token ${location.origin}/`, token), token);
  await page.goto(facts.url);
  return inPage(page, prepare, { ...facts, id: ROBOT });
}
