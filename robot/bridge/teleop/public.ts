export type { Drive, DriveOptions, Motors, Twist } from "./teleop.ts";
