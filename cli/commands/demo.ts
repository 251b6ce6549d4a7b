// SKELETON: to be replaced by its owner.
import type { Command } from "commander";

export function addDemoCommand(_program: Command): void {}
