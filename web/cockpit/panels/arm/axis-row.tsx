import { useEffect, useRef } from "react";
import { attachJogButton, type Jog, type JogControl, jogKeys } from "../../../sdk/index.ts";
import { fixed } from "../../common/format.ts";
import { usePart } from "../../common/hooks.ts";

/** What the two buttons of a twist's axis do, minus first, as the robot's base sees it. */
const TWIST_WORDS: Record<string, [string, string]> = {
  x: ["Back", "Forward"],
  y: ["Right", "Left"],
  z: ["Down", "Up"],
};

interface AxisRowProps {
  /** Undefined for someone who may only watch. */
  jog: Jog | undefined;
  control: JogControl;
  /** What the robot says that it gave the controller. */
  commanded: number | undefined;
  measured: number | undefined;
}

export function AxisRow({ jog, control, commanded, measured }: AxisRowProps) {
  const { stream, axis, slot } = control;
  const isTwist = stream.kind === "twist";
  const twistWords = isTwist ? TWIST_WORDS[axis.name] : undefined;
  const [minus, plus] = slot === "gripper" ? ["Close", "Open"] : (twistWords ?? ["−", "+"]);
  const name = slot === "gripper" ? stream.name : axis.name;
  return (
    <tr>
      <th scope="row" title={axis.name}>
        {name} {isTwist && <small>{twistWords ? "m/s" : "rad/s"}</small>}
      </th>
      <Reading kind="commanded" value={commanded} axis={axis} marked />
      <Reading kind="measured" value={measured} axis={axis} marked={stream.kind !== "velocity"} />
      {jog && (
        <td className="jog">
          <JogButton jog={jog} control={control} amount={-1} word={minus} label={`${name} ${minus}`} />
          <JogButton jog={jog} control={control} amount={1} word={plus} label={`${name} ${plus}`} />
        </td>
      )}
    </tr>
  );
}

function Reading(props: {
  kind: string;
  value: number | undefined;
  axis: JogControl["axis"];
  marked: boolean;
}) {
  const { kind, value, axis, marked } = props;
  const span = axis.max - axis.min;
  const share = Math.max(0, Math.min(1, ((value ?? 0) - axis.min) / span));
  return (
    <td className={kind}>
      {value === undefined ? "–" : fixed(value, span < 0.5 ? 3 : 2)}
      <div className="range">
        {marked && value !== undefined && <div style={{ left: `${share * 100}%` }} />}
      </div>
    </td>
  );
}

function JogButton(props: { jog: Jog; control: JogControl; amount: number; word: string; label: string }) {
  const { jog, amount, word, label } = props;
  const { slot } = props.control;
  const driving = usePart(jog.robot.drive.control, ({ state }) => state === "driving");
  const ref = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const element = ref.current as HTMLElement;
    const onHeld = (held: boolean): void => void element.toggleAttribute("data-held", held);
    return attachJogButton(jog, element, { slot, amount, onHeld });
  }, [jog, slot, amount]);
  const key = jogKeys(jog, slot)[0]?.[amount > 0 ? 0 : 1];
  // Its key works wherever the focus is, so it needs no place in the order of Tab.
  return (
    <button
      ref={ref}
      type="button"
      tabIndex={-1}
      aria-label={label}
      aria-keyshortcuts={key}
      aria-disabled={!driving}
    >
      {key && <kbd>{key}</kbd>}
      {word}
    </button>
  );
}
