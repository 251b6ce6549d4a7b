import { rangeTo } from "./map/rays.ts";
import type { Rover } from "./rover.ts";

export const GREETING = "Hello. Ask me where I am, what I am doing, what is ahead or how my battery is.";

const SIGHT_M = 30;

/** Chat only answers. It is open to viewers while another drives, so nothing said here moves the robot. */
export function answer(rover: Rover, text: string): string {
  const { pose, body } = rover;
  if (/\b(stop|halt|go|drive|move|turn)\b/i.test(text)) {
    return "Chat cannot start or stop me. Take control, click the map, or press Space or Emergency stop.";
  }
  if (/batter|charge|power/i.test(text)) {
    return `My battery is at ${Math.round(rover.battery * 100)}%. It charges where I started.`;
  }
  if (/where|position|pose/i.test(text)) {
    const degrees = Math.round((pose.yaw * 180) / Math.PI);
    return `I am at x ${pose.x.toFixed(1)} m, y ${pose.y.toFixed(1)} m, heading ${degrees}°.`;
  }
  if (/ahead|front|see|obstacle/i.test(text)) {
    return `The way ahead is clear for ${rangeTo(rover.world, body.place, body.place.yaw, SIGHT_M).toFixed(1)} m.`;
  }
  if (/doing|status|state|speed|how are/i.test(text)) {
    return `I am ${rover.activity}, and have driven ${body.odometerM.toFixed(1)} m.`;
  }
  return GREETING;
}
