import { ShaderMaterial, Vector2 } from "three";

/**
 * One square sprite to a voxel, as large as the voxel would look and coloured by its height. A cube
 * would cost 24 times the vertices.
 */
export function voxelMaterial() {
  const uniforms = {
    /** A voxel's side in pixels, at one metre. */
    side: { value: 1 },
    /** The lowest voxel's height, and the span up to the highest. */
    heights: { value: new Vector2(0, 1) },
  };
  const material = new ShaderMaterial({
    uniforms,
    vertexShader: `
      uniform float side;
      uniform vec2 heights;
      varying vec3 colour;
      void main() {
        vec4 seen = modelViewMatrix * vec4(position, 1.0);
        gl_Position = projectionMatrix * seen;
        gl_PointSize = max(1.0, 1.25 * side / -seen.z);
        float up = (position.z - heights.x) / heights.y;
        vec3 low = mix(vec3(0.15, 0.21, 0.33), vec3(0.16, 0.60, 0.76), smoothstep(0.0, 0.5, up));
        colour = mix(low, vec3(0.93, 0.91, 0.66), smoothstep(0.45, 1.0, up));
      }`,
    fragmentShader: `
      varying vec3 colour;
      void main() {
        gl_FragColor = vec4(colour * (1.05 - 0.2 * gl_PointCoord.y - 0.1 * gl_PointCoord.x), 1.0);
      }`,
  });
  return { material, uniforms };
}
