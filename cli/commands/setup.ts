// SKELETON: to be replaced by its owner.
import type { Command } from "commander";

export function addSetupCommands(_program: Command): void {}
