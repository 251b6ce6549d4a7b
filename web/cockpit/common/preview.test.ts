import { expect, test } from "@jest/globals";
import { preview } from "./preview.ts";

test("infinities and 64-bit integers are shown as they are", () => {
  expect(preview([Number.NEGATIVE_INFINITY, 9007199254740993n])).toBe("[-Infinity, 9007199254740993]");
});

test("a huge message is cut, and says by how much", () => {
  const text = preview({ rows: Array(5000).fill(new Uint8Array(1_000_000)) });
  expect(text.length).toBeLessThan(20_000);
  expect(text).toContain("… 999900 more");
});
