/** The cockpit in Chromium: from a click, or a change of the address, to the frame that shows the answer. */
import { startBrowser } from "../../test/support/browser.ts";
import { signIn } from "../../web/sdk/index.ts";
import { ROBOT } from "./features.ts";
import { inPage } from "./web-sdk.ts";

/** In the page. */
function prepare({ echo, id, incidentId }) {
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
