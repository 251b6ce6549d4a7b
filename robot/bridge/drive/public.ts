export type { Twist } from "../../../protocol/drive/twist.ts";
export { runWorker, type Worker } from "../../daemon/worker.ts";
export type { Motors } from "./motors.ts";
export type { ObstacleReading } from "./obstacles.ts";
export type { DriveOptions, StreamOptions } from "./options.ts";
export type { Drive } from "./teleop.ts";
