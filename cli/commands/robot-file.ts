// SKELETON: to be replaced by its owner.
import type { Command } from "commander";

export function addRobotFileCommands(_program: Command): void {}
