import { join } from "node:path";
import { z } from "zod";
import { reasonOf } from "../../../protocol/rpc/reason.ts";
import { pause, settlesWithin } from "../../../util/async/lifetime.ts";
import { readJson, saveJson } from "../../../util/files.ts";
import type { Grip } from "../../safety/events.ts";
import type { BridgeContext } from "../context.ts";

const GripsRecord = z.object({
  version: z.literal(1),
  grips: z.array(
    z.object({ stream: z.string(), axis: z.string(), setpoint: z.number(), position: z.number() }),
  ),
});

/** A moving gripper has a new setpoint with every command, and the disk is not written that often. */
const WRITE_GAP_MS = 200;
const CLOSE_WAIT_MS = 250;

/** The grippers' setpoints on disk, so that the first command after a restart does not loosen a grip. */
export class GripFile {
  readonly loaded: Grip[] = [];
  readonly #context: Pick<BridgeContext, "log" | "signal">;
  readonly #path: string;
  #newest: Grip[] = [];
  #unsaved = false;
  #writing: Promise<void> | undefined;
  #failing = false;

  constructor(context: Pick<BridgeContext, "folder" | "log" | "signal">) {
    this.#context = context;
    this.#path = join(context.folder, "grips.json");
    try {
      this.loaded = this.#newest = readJson(this.#path, GripsRecord)?.grips ?? [];
    } catch (error) {
      context.log.warn(`each gripper will start from its measured position: ${reasonOf(error)}`);
    }
  }

  /** It never waits for the disk. While a stream runs, a reading that alone has changed is not worth a write. */
  save(grips: Grip[], isStop: boolean): void {
    const changed = ({ setpoint, position }: Grip, index: number): boolean =>
      setpoint !== this.#newest[index]?.setpoint || (isStop && position !== this.#newest[index].position);
    if (!grips.some(changed)) return;
    this.#newest = grips;
    this.#unsaved = true;
    this.#writing ??= this.#writeAll();
  }

  async close(): Promise<void> {
    if (this.#writing) await settlesWithin(this.#writing, WRITE_GAP_MS + CLOSE_WAIT_MS);
  }

  async #writeAll(): Promise<void> {
    const { log, signal } = this.#context;
    while (this.#unsaved) {
      this.#unsaved = false;
      try {
        await saveJson(this.#path, { version: 1, grips: this.#newest });
        this.#failing = false;
      } catch (error) {
        if (!this.#failing) log.warn(`a restart may loosen a gripper's grip: ${reasonOf(error)}`);
        this.#failing = true;
      }
      await pause(WRITE_GAP_MS, signal);
    }
    this.#writing = undefined;
  }
}
