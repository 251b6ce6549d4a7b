import "./theme.css";
import { createRoot } from "react-dom/client";
import { App } from "./app.tsx";
import { findHub } from "./entry/session.ts";

const root = createRoot(document.getElementById("root") as HTMLElement);
findHub().then((url) => root.render(<App url={url} />));
