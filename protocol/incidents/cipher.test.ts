import { expect, test } from "@jest/globals";
import { partCipher } from "./cipher.ts";

test("a part decrypts only with its key, in its place, in a file of its size", async () => {
  const cipher = await partCipher("one secret");
  const [data, place] = [Uint8Array.of(1, 2, 3), { id: "a", offset: 10, size: 20 }];
  const part = await cipher.encrypt(data, place);
  expect([...(await cipher.decrypt(part, place))]).toEqual([1, 2, 3]);
  for (const other of [{ id: "b" }, { offset: 0 }, { size: 13 }])
    await expect(cipher.decrypt(part, { ...place, ...other })).rejects.toThrow();
  await expect((await partCipher("another")).decrypt(part, place)).rejects.toThrow();
});
