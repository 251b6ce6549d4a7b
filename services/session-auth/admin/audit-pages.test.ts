import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { tempFolder } from "../../../test/support/cleanup.ts";
import { auditPage } from "./audit-pages.ts";
import { fileSource } from "./audit-sources.ts";

const ROOT = { robots: [] };

const line = (n, facts = {}) =>
  `${JSON.stringify({ time: new Date(n * 1000).toISOString(), event: "stop", n, ...facts })}\n`;
const range = (from, to, step = 1) => Array.from({ length: (to - from) / step }, (_, i) => from + i * step);
const numbers = ({ entries }) => entries.map(({ facts }) => facts.n);

function fileWith(text) {
  const path = join(tempFolder(), "hub.jsonl");
  writeFileSync(path, text);
  return path;
}

test("pages give each entry of two logs once, newest first, across a rotation and a torn line", async () => {
  const padded = (n) => line(n, { name: "é".repeat(400) });
  const even = fileWith(range(200, 400, 2).map(padded).join(""));
  writeFileSync(`${even}.1`, `${range(0, 200, 2).map(padded).join("")}{"time":`);
  const odd = fileWith(range(1, 401, 2).map(padded).join(""));
  const sources = [even, odd].map(fileSource);
  let page = await auditPage(sources, ROOT, { search: "", pageToken: "" });
  const seen = numbers(page);
  renameSync(`${even}.1`, `${even}.2`);
  renameSync(even, `${even}.1`);
  writeFileSync(even, line(400));
  while (page.nextPageToken) {
    page = await auditPage(sources, ROOT, { search: "", pageToken: page.nextPageToken });
    seen.push(...numbers(page));
  }
  expect(seen).toEqual(range(0, 400).reverse());
});

test("a search reads a bounded part of the log for each page", async () => {
  const sources = [fileSource(fileWith(line(0, { name: "Needle" }) + line(1).repeat(5000)))];
  const first = await auditPage(sources, ROOT, { search: "needle", pageToken: "" });
  const second = await auditPage(sources, ROOT, { search: "needle", pageToken: first.nextPageToken });
  expect([numbers(first), numbers(second), second.nextPageToken]).toEqual([[], [0], ""]);
});

test("an admin of some robots reads only what concerns no other", async () => {
  const cutShort = "a,b,".repeat(200).slice(0, 499).padEnd(500, "b");
  const facts = [
    { robot: "a" },
    { robots: "a,b" },
    { robots: "a,c" },
    { robot: "c" },
    {},
    { robots: cutShort },
  ];
  const sources = [fileSource(fileWith(facts.map((each, n) => line(n, each)).join("")))];
  const page = await auditPage(sources, { robots: ["a", "b", "bb"] }, { search: "", pageToken: "" });
  expect(numbers(page)).toEqual([1, 0]);
});

test("a page token that the hub did not give is refused", async () => {
  await expect(auditPage([], ROOT, { search: "", pageToken: "../x" })).rejects.toThrow("page token");
});
