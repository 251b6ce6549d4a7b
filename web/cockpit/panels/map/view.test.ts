import { expect, test } from "@jest/globals";
import { fitted, roundLength, toMap, toOffset, zoomed } from "./view.ts";

test.each([576.536523, 5_400_000.25])(
  "%d m from the origin, millimetres stay even steps on the canvas",
  (x) => {
    const view = { x, y: x, scale: 1000 };
    const pixels = [1, 2, 3].map((mm) => Math.fround(toOffset(view, x + mm / 1000, x)[0]));
    expect(pixels).toEqual([1, 2, 3].map((pixel) => expect.closeTo(pixel, 4)));
  },
);

test("zooming keeps the point under the pointer, even at the limit", () => {
  const view = { x: 10, y: -4, scale: 50 };
  const { x, y } = toMap(view, [120, -80]);
  for (const factor of [0.5, 1e9]) {
    expect(toMap(zoomed(view, factor, [120, -80]), [120, -80])).toEqual({
      x: expect.closeTo(x),
      y: expect.closeTo(y),
    });
  }
});

test("a turned grid is fitted by its turned extent", () => {
  const view = fitted({ w: 200, h: 20, res: 0.1, origin: [5, 5, Math.PI / 2] }, 1000, 100);
  expect(view).toEqual({ x: expect.closeTo(4), y: expect.closeTo(15), scale: expect.closeTo(4.6) });
});

test("the scale bar is a round length", () => {
  expect([30, 400, 0.1].map((scale) => roundLength({ scale }, 90))).toEqual([2, 0.2, 500]);
});
