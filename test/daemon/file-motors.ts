import { appendFileSync } from "node:fs";

export function fileMotors(path) {
  return { write: ({ vx }, cause) => appendFileSync(path, `${vx} ${cause}\n`) };
}
