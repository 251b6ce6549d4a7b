/** WebCodecs' name for a stream. A keyframe begins with its sequence parameter set, which names the profile and the level. */
export function h264CodecOf(keyframe: Uint8Array): string {
  return `avc1.${[...keyframe.subarray(5, 8)].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}
