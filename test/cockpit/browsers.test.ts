import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { OLDEST_BROWSERS, REQUIRED_FEATURES } from "../../web/sdk/browsers.ts";
import { feature, missingApis, supports } from "./compat.ts";

const BUILT = new URL("../../dist/cockpit/", import.meta.url);

/** APIs that a supported browser lacks, and that the bundle may name all the same. */
const GUARDED = {
  "livekit-client tests for these first": [
    "RTCRtpScriptTransform",
    "RTCTransformEvent",
    "RTCErrorEvent",
    "SuppressedError",
    "Error.captureStackTrace",
    "Uint8Array.fromBase64",
    ".fromBase64()",
    ".createDTMFSender()",
    ".createEncodedStreams()",
    ".setHeaderExtensionsToNegotiate()",
  ],
  "only in livekit-client's connection checker, which is not used": ["RTCPeerConnectionIceErrorEvent"],
  "xmldom tests for it first": [".captureStackTrace()"],
  "React catches its absence": [".startViewTransition()"],
  "Leaflet only tests for it": ["TouchEvent"],
  "three tests for these first": ["Float16Array", "XRWebGLBinding"],
  "only in three's XR and HTML textures, which are not used": [
    "XRWebGLLayer",
    ".makeXRCompatible()",
    ".requestPaint()",
    ".getElementImageDefaultSize()",
    ".texElementSubImage2D()",
  ],
};

/** The SDK, and every script that the cockpit's page leads to. The folder also keeps the last build's. */
function builtScripts() {
  const assets = readdirSync(new URL("assets", BUILT)).filter((name) => /\.m?js$/.test(name));
  const files = new Map(
    ["index.html", "reins.js"].map((path) => [path, readFileSync(new URL(path, BUILT), "utf8")]),
  );
  for (const text of files.values()) {
    for (const name of assets.filter((name) => text.includes(name) && !files.has(name))) {
      files.set(name, readFileSync(new URL(`assets/${name}`, BUILT), "utf8"));
    }
  }
  files.delete("index.html");
  return files;
}

test("the built cockpit and SDK use nothing that the oldest supported browsers lack", () => {
  const scripts = [...builtScripts()];
  expect(scripts.length).toBeGreaterThan(5);
  const guarded = Object.values(GUARDED).flat();
  const found = scripts.flatMap(([name, source]) =>
    missingApis(source)
      .filter((api) => !guarded.includes(api))
      .map((api) => `${api} in ${name}`),
  );
  expect(found).toEqual([]);
});

test.each([
  ["Promise.try(f)", "Promise.try"],
  ["new window.Float16Array(1)", "Float16Array"],
  ["a.isSubsetOf(b)", ".isSubsetOf()"],
])("the check finds %s", (source, api) => {
  expect(missingApis(source)).toContain(api);
});

test("the check refuses newer syntax", () => {
  expect(() => missingApis("{ using file = open(); }")).toThrow("Unexpected token");
});

test.each(Object.entries(OLDEST_BROWSERS))(
  "the page's own feature test admits %s %d and no earlier release",
  (browser, version) => {
    const admits = (release) =>
      Object.keys(REQUIRED_FEATURES).every((path) => supports(feature(path), browser, release));
    expect([admits(version - 0.1), admits(version)]).toEqual([false, true]);
  },
);
