/** The checks of the Python package. Each pytest case is a test here, so that the last line counts it. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "@jest/globals";
import { DOMParser } from "@xmldom/xmldom";
import { PACKAGE_PYTHON } from "../../scripts/setup/python-package.ts";
import { PACKAGE_ROOT } from "../../util/package.ts";
import { tempFolder } from "../support/cleanup.ts";
import { output, startProcess } from "../support/process.ts";

const cwd = join(PACKAGE_ROOT, "python");
const PYTEST = [PACKAGE_PYTHON, "-m", "pytest", "-q"];

/** What a command printed if it failed, and otherwise nothing. */
async function complaintsOf(command) {
  const run = startProcess(command, { cwd });
  return (await run.exited).code === 0 ? "" : `failed:\n${run.lines.join("\n")}\n${run.log}`;
}

test.each([
  ["ruff check", ["ruff", "check"]],
  ["ruff format", ["ruff", "format", "--check"]],
  ["mypy --strict", [PACKAGE_PYTHON, "-m", "mypy", "--strict"]],
])("%s finds nothing", async (_name, command) => expect(await complaintsOf(command)).toBe(""), 120_000);

const cases = (await output([...PYTEST, "--collect-only"], { cwd })).match(/^tests\/.*::.*$/gm);

describe("pytest", () => {
  const outcomes = new Map();
  beforeAll(async () => {
    const report = join(tempFolder(), "report.xml");
    await startProcess([...PYTEST, `--junitxml=${report}`], { cwd }).exited;
    const document = new DOMParser().parseFromString(readFileSync(report, "utf8"), "text/xml");
    for (const each of document.getElementsByTagName("testcase")) {
      const id = `${each.getAttribute("classname").replace(".", "/")}.py::${each.getAttribute("name")}`;
      // A failure, an error or a skip is a child element.
      const trouble = [...each.childNodes].map((node) => `${node.nodeName}: ${node.textContent}`);
      outcomes.set(id, [...(outcomes.get(id) ?? []), ...trouble]);
    }
  }, 300_000);

  test.each(cases)("%s", (id) => expect(outcomes.get(id)).toEqual([]));
});
