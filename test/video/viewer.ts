import { expect } from "@jest/globals";
import { onLan } from "../support/browser.ts";
import { defer } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { sidesOf } from "./pictures.ts";

/** A custom page on the web SDK, on a plain-HTTP LAN address, with `robot` as a global. */
export async function openViewer(browser, url, options, origin = onLan(url)) {
  const page = await browser.open(`${origin}/healthz`);
  defer(() => page.context().close());
  await page.evaluate(
    `import("/reins.js").then(async ({ connect }) => {
      document.body.replaceChildren();
      globalThis.robot = await connect({ url: location.origin, ...${JSON.stringify(options)} });
    })`,
  );

  /** Shows a camera in a new element, until the test ends. */
  page.show = async (camera, { tag = "div", width = 320, thumbnail = false } = {}) => {
    const shown = await page.evaluateHandle(
      ({ camera, tag, width, thumbnail }) => {
        const element = document.body.appendChild(document.createElement(tag));
        element.style.width = `${width}px`;
        return { element, view: robot.media.attach(element, camera, { thumbnail }) };
      },
      { camera, tag, width, thumbnail },
    );
    const element = await shown.getProperty("element");
    const state = () => shown.evaluate(({ view }) => view.state.get());
    const detach = () =>
      shown.evaluate(({ view, element }) => {
        view.detach();
        element.remove();
      });
    defer(detach);
    return {
      element,
      state,
      detach,
      reaches: (expected) =>
        eventually(async () => expect(await state()).toMatchObject(expected)).catch(async (error) => {
          // The difference leaves out the reason and the problem.
          error.message += `\n\nThe whole state: ${JSON.stringify(await state())}`;
          throw error;
        }),
      showsFlag: () =>
        eventually(async () => expect(await sidesOf(await element.screenshot())).toEqual(["red", "blue"])),
    };
  };
  page.shown = () => page.evaluate(() => robot.media.shown());
  return page;
}

export const LIVE = { via: "webrtc", stale: false };
