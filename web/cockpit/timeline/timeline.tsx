import "./timeline.css";
import { Pause, Play } from "lucide-react";
import { type KeyboardEvent, useState } from "react";
import { PLAYBACK_CHANNEL, PLAYBACK_CONTROL_CHANNEL, type Playback } from "../../sdk/index.ts";
import { Badge } from "../common/badge.tsx";
import { useFrames, useMayPublish } from "../common/channel.ts";
import { clockText, type Controls as PlaybackControls, useControls, useIsRecording } from "./playback.ts";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 10];
/** Seconds. The slider's own step is too fine for keys. */
const KEY_STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1, ArrowDown: -0.1, ArrowUp: 0.1 };
/** Earlier times are a simulator's, or those of a clock that was never set. */
const YEAR_2000_S = 946_684_800;

/** Says that the robot is a recording, and has its controls. A live robot has none. */
export function Timeline() {
  const [playback, setPlayback] = useState<Playback>();
  const isRecording = useIsRecording();
  useFrames<Playback>(isRecording ? PLAYBACK_CHANNEL : undefined, ({ value }) => setPlayback(value));
  if (!isRecording) return null;
  return (
    <footer className="timeline">
      <p className="timeline-name" title={playback?.name}>
        <Badge tone="accent">
          <strong>Recording</strong> {playback?.name}
        </Badge>
      </p>
      {playback && playback.duration > 0 && <Controls playback={playback} />}
    </footer>
  );
}

function Controls({ playback }: { playback: Playback }) {
  const disabled = !useMayPublish()(PLAYBACK_CONTROL_CHANNEL);
  return <TimelineControls playback={playback} disabled={disabled} {...useControls()} />;
}

export function TimelineControls({
  playback,
  disabled = false,
  asked,
  problem,
  ask,
}: PlaybackControls & { playback: Playback; disabled?: boolean }) {
  const { paused, duration } = playback;
  // The slider and the list show what was asked for, or they would jump back under the hand.
  const { position, speed } = { ...playback, ...asked };
  const time = `${clockText(playback.position)} / ${clockText(duration)}`;
  const step = (event: KeyboardEvent): void => {
    const seconds = KEY_STEPS[event.key];
    if (!seconds) return;
    event.preventDefault();
    ask({ position: Math.min(Math.max(position + seconds, 0), duration) });
  };
  return (
    <>
      <button
        type="button"
        disabled={disabled}
        aria-label={paused ? "Play" : "Pause"}
        onClick={() => ask({ paused: !paused })}
      >
        {paused ? <Play /> : <Pause />}
      </button>
      <input
        type="range"
        aria-label="Position"
        aria-valuetext={time}
        disabled={disabled}
        max={duration}
        step="any"
        value={position}
        onKeyDown={step}
        onChange={({ target }) => ask({ position: target.valueAsNumber })}
      />
      <p className="timeline-time">
        {time}
        {playback.time > YEAR_2000_S && (
          <span className="aside">{new Date(playback.time * 1000).toLocaleString()}</span>
        )}
      </p>
      <select
        aria-label="Speed"
        disabled={disabled}
        value={speed}
        onChange={({ target }) => ask({ speed: Number(target.value) })}
      >
        {[...new Set([...SPEEDS, speed])]
          .sort((a, b) => a - b)
          .map((each) => (
            <option key={each} value={each}>
              {each}×
            </option>
          ))}
      </select>
      {problem && (
        <p className="problem" role="alert">
          {problem}
        </p>
      )}
    </>
  );
}
