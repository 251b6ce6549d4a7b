import "./theme.css";
import { createRoot } from "react-dom/client";
import { isBrowserSupported, preloadWebRtc } from "../sdk/index.ts";
import { App } from "./app.tsx";
import { enableSecondFinger } from "./common/second-finger.ts";
import { findHub } from "./entry/session.ts";

// The page starts with a notice for old browsers, since one that cannot parse this file runs none of it.
if (isBrowserSupported()) {
  const element = document.getElementById("root") as HTMLElement;
  element.replaceChildren();
  enableSecondFinger();
  findHub().then((url) => {
    createRoot(element).render(<App url={url} />);
    preloadWebRtc();
  });
}
