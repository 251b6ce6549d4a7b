import { expect, test } from "@jest/globals";
import { Model } from "./model.ts";

const box = `<visual><geometry><box size="1 1 1"/></geometry><material name="m"><texture filename="a.png"/></material></visual>`;
const URDF = `\uFEFF<?xml version="1.0"?>
<!-- The root is not the first link. -->
<robot name="r">
  <link name="arm">${box}</link>
  <link name="base">${box}</link>
  <link name="hand">${box}</link>
  <joint name="lift" type="prismatic"><parent link="base"/><child link="arm"/><axis xyz="0 0 1"/></joint>
  <joint name="wrist" type="fixed"><parent link="arm"/><child link="hand"/><origin xyz="1 0 0"/></joint>
</robot>`;

test("with no DOM, as in a worker, a URDF's links hang from its root by their joints", () => {
  const model = new Model(URDF);
  model.setJoints({ lift: 2 });
  model.place(undefined, [5, 0, 0, 0, 0, 0, 1]);
  expect(model.object.children.map(({ position }) => position.toArray())).toEqual([
    [5, 0, 0],
    [5, 0, 2],
    [6, 0, 2],
  ]);
});

test.each(["", "words", "<sdf/>", "<robot><link></robot>"])("%j is no URDF", (text) => {
  expect(() => new Model(text)).toThrow("it is no URDF");
});
