/** Every assist that can lower a command, in words for the driver. */
export const ASSIST_WORDS = {
  key: "Your key has a speed limit.",
  reverse: "Reversing has a lower speed limit.",
  rear_view: "Reversing needs the picture of the rear camera.",
  looking_back: "Slowed: the picture shows what is behind the robot.",
  delay: "Slowed: the picture and the commands are delayed.",
  acceleration: "Speeding up gently.",
  obstacle: "Something is in the way.",
  unseen: "Crawling: the obstacle sensor cannot see that way.",
  sensor_silent: "Crawling: the obstacle sensor is silent.",
  creep: "Creeping: the robot will not stop for obstacles.",
} as const;

export type AssistName = keyof typeof ASSIST_WORDS;

/** These hold whenever the driver does a certain thing, and tell of nothing on the robot's way. */
const ROUTINE: readonly string[] = ["key", "reverse", "acceleration"] satisfies AssistName[];

export function isTrouble(assist: string): boolean {
  return !ROUTINE.includes(assist);
}
