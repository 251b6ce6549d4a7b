import { useEffect, useState } from "react";
import { type GamepadMapping, mapGamepad, unknownGamepads } from "../../sdk/index.ts";
import { load, save } from "../entry/session.ts";

const LOOK_MS = 500;

export function saveMapping(id: string, mapping: GamepadMapping | undefined): void {
  mapGamepad(id, mapping);
  save("localStorage", `gamepad ${id}`, mapping && JSON.stringify(mapping));
}

/** The name of a connected gamepad that lacks the standard mapping. It gets the mapping that this browser has kept. */
export function useUnknownGamepad(): string | undefined {
  const [id, setId] = useState<string>();
  useEffect(() => {
    const timer = setInterval(() => setId(unknownGamepads()[0]?.id), LOOK_MS);
    return () => clearInterval(timer);
  }, []);
  useEffect(() => {
    const kept = id !== undefined && load("localStorage", `gamepad ${id}`);
    if (!kept) return;
    try {
      const { axes, buttons } = JSON.parse(kept);
      if (axes && buttons) mapGamepad(id, { axes, buttons });
    } catch {
      // The page then offers to map it again.
    }
  }, [id]);
  return id;
}
