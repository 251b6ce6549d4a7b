/** Gradients with a little noise, which compress about as a camera's picture does. */
export function testPicture({ width, height }) {
  const data = new Uint8Array(width * height * 3);
  for (const index of data.keys()) {
    const pixel = Math.floor(index / 3);
    data[index] = ((pixel % width) + (1 + (index % 3)) * (pixel / width)) / 24 + 12 * Math.random();
  }
  return { format: "rgb", width, height, data };
}
