import { Code } from "@connectrpc/connect";
import { expect, test } from "@jest/globals";
import { limitUnary } from "./limit-unary.ts";

const settle = () => new Promise(setImmediate);

test("calls past the limit wait in order, and one that is given up never starts", async () => {
  const started = new Map();
  const call = limitUnary(2)(({ name }) => started.set(name, Promise.withResolvers()).get(name).promise);
  const givenUp = new AbortController();
  const calls = [..."abcde"].map((name) =>
    call({ name, signal: name === "c" ? givenUp.signal : new AbortController().signal }).catch(
      (error) => error.code,
    ),
  );
  await settle();
  expect([...started.keys()]).toEqual(["a", "b"]);

  givenUp.abort();
  expect(await calls[2]).toBe(Code.Canceled);
  started.get("b").reject({ code: "failed" });
  await settle();
  expect([...started.keys()]).toEqual(["a", "b", "d"]);
  started.get("a").resolve("answer");
  await settle();
  expect([...started.keys()]).toEqual(["a", "b", "d", "e"]);
  expect(await Promise.all(calls.slice(0, 2))).toEqual(["answer", "failed"]);
});
