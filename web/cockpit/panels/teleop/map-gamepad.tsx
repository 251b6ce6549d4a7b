import { use, useEffect, useState } from "react";
import { GAMEPAD_BUTTONS, MappingRecorder, unknownGamepads } from "../../../sdk/index.ts";
import { type Devices, DevicesContext } from "../../common/devices.ts";
import { saveMapping } from "../../common/gamepad-mappings.ts";

const POLL_MS = 30;

const STEPS = [
  { kind: "axes", standard: 1, ask: "Push the stick that drives forward, and let go." },
  { kind: "axes", standard: 0, ask: "Push the stick that turns to the left, and let go." },
  { kind: "buttons", standard: GAMEPAD_BUTTONS.leftBumper, ask: "Press the button to hold while driving." },
  { kind: "buttons", standard: GAMEPAD_BUTTONS.b, ask: "Press the button that stops." },
  { kind: "axes", standard: 2, ask: "Push the stick that strafes to the left, and let go.", optional: true },
  {
    kind: "buttons",
    standard: GAMEPAD_BUTTONS.rightBumper,
    ask: "Press the button that boosts.",
    optional: true,
  },
  {
    kind: "buttons",
    standard: GAMEPAD_BUTTONS.rightTrigger,
    ask: "Press the button that creeps.",
    optional: true,
  },
] as const;

/** Offered for a gamepad without the standard mapping, which drives nothing until it is mapped. */
export function MapGamepad() {
  const { gamepad: working, unknownGamepad: id } = use(DevicesContext) as Devices;
  const [mapping, setMapping] = useState<string>();
  if (id === undefined) return null;
  if (mapping === id) return <Steps id={id} onDone={() => setMapping(undefined)} />;
  const start = (): void => {
    saveMapping(id, undefined);
    setMapping(id);
  };
  return (
    <p className="map-gamepad" title={id}>
      {working !== id && "This gamepad needs a mapping."}
      <button type="button" onClick={start}>
        {working === id ? "Map again" : "Map gamepad"}
      </button>
    </p>
  );
}

function Steps({ id, onDone }: { id: string; onDone(): void }) {
  const read = () => unknownGamepads().find((gamepad) => gamepad.id === id);
  const [recorder] = useState(() => new MappingRecorder(read() ?? { id, index: 0, axes: [], buttons: [] }));
  const [index, setIndex] = useState(0);
  const step = STEPS[index];
  useEffect(() => {
    if (!step) {
      saveMapping(id, recorder.mapping);
      return onDone();
    }
    const timer = setInterval(() => {
      const gamepad = read();
      if (gamepad && recorder.listen(gamepad, step.kind, step.standard)) setIndex(index + 1);
    }, POLL_MS);
    return () => clearInterval(timer);
  });
  if (!step) return null;
  return (
    <p className="map-gamepad" aria-live="polite">
      {index + 1} of {STEPS.length}. {step.ask}
      {"optional" in step && (
        <button type="button" onClick={() => setIndex(index + 1)}>
          Skip
        </button>
      )}
      <button type="button" onClick={onDone}>
        Cancel
      </button>
    </p>
  );
}
