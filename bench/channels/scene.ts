export const VOXEL_M = 0.05;

/**
 * A warehouse as a mapper would have it after a tour: a floor that is not quite level, walls, racks and round pillars,
 * all askew to the grid, with one sample in twenty lost. It has about 400,000 voxels. `noiseM` is the standard deviation
 * of each point's error.
 */
export function warehouse(noiseM) {
  let seed = 1;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const noise = () => 2 * noiseM * (random() + random() + random() - 1.5);
  const points = [];
  const [cos, sin] = [Math.cos(0.3), Math.sin(0.3)];
  /** `at` maps a rectangle of the given sides onto the surface. */
  const surface = (uMetres, vMetres, at) => {
    for (let u = 0; u < uMetres; u += 0.04) {
      for (let v = 0; v < vMetres; v += 0.04) {
        const [x, y, z] = at(u, v);
        if (random() > 0.05)
          points.push(x * cos - y * sin + noise(), x * sin + y * cos + noise(), z + noise());
      }
    }
  };
  const box = (left, front, width, depth, height) => {
    for (const y of [front, front + depth]) surface(width, height, (u, v) => [left + u, y, v]);
    for (const x of [left, left + width]) surface(depth, height, (u, v) => [x, front + u, v]);
  };
  surface(28, 20, (x, y) => [x, y, 0.04 * Math.sin(x / 3) * Math.cos(y / 4)]);
  box(0, 0, 28, 20, 2.6);
  for (let n = 0; n < 6; n++) {
    box(2 + 7 * (n % 3), 3 + 8 * Math.floor(n / 3), 4.5, 1, 1.8);
    surface(2 * Math.PI * 0.3, 2.6, (u, v) => [
      3 + 3.6 * n + 0.3 * Math.cos(u / 0.3),
      8 + 0.3 * Math.sin(u / 0.3),
      v,
    ]);
  }
  return Float32Array.from(points);
}
