import "./episodes.css";
import { X } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import {
  type Episode,
  EpisodeState,
  type EpisodesState,
  isTyping,
  MAX_TASK_LENGTH,
} from "../../sdk/index.ts";
import { useRobot, useValue } from "../common/hooks.ts";
import { useOutcome } from "../common/outcome.ts";

/** Undefined while the robot does not confirm it. */
function useEpisodesState(): EpisodesState | undefined {
  const { episodes, link, silent } = useRobot();
  const [state, setState] = useState<EpisodesState>();
  useEffect(() => {
    const life = new AbortController();
    const watched = episodes.watch(life.signal);
    watched.subscribe(setState);
    return () => life.abort();
  }, [episodes]);
  const [online, isSilent] = [useValue(link).state === "online", useValue(silent)];
  return online && !isSilent ? state : undefined;
}

function clock(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

function summary(state: EpisodesState | undefined): string {
  if (!state) return "No word from the robot. An episode may still run.";
  const { current, last, keptCount } = state;
  if (current)
    return current.state === EpisodeState.RECORDING ? `Started by ${current.by}` : "Starting the cameras";
  const verb = last?.state === EpisodeState.KEPT ? "Kept" : "Discarded";
  return `${last ? `${verb} the last one. ` : ""}${keptCount} kept in all.`;
}

interface StripProps {
  open: boolean;
  onOpen(open: boolean): void;
}

/** Starts, keeps and discards episodes. It shows itself whenever the robot records one, whoever started it. */
export function EpisodeStrip({ open, onOpen }: StripProps) {
  const { episodes } = useRobot();
  const state = useEpisodesState();
  const [outcome, run] = useOutcome();
  const [task, setTask] = useState("");
  const field = useRef<HTMLInputElement>(null);
  const { current, last, unfinished: [unfinished] = [] } = state ?? {};
  const recording = current?.state === EpisodeState.RECORDING ? current : undefined;
  // The robot's state can come before its answer, and a key that follows that state must not be lost.
  const [asked, setAsked] = useState<"start" | "decision">();
  const awaited = outcome?.state === "sending" ? asked : undefined;
  const deciding = awaited === "decision";
  const canStart = state !== undefined && !current && awaited !== "start";

  const start = (): void => {
    if (!canStart) return;
    if (task.trim() === "") return field.current?.focus();
    // A focused field would keep the driving keys.
    field.current?.blur();
    setAsked("start");
    void run(() => episodes.start(task));
  };
  const decide = (decision: "keep" | "discard", { id }: Episode): void => {
    if (deciding) return;
    setAsked("decision");
    void run(() => episodes[decision](id));
  };
  const onKey = useEffectEvent((event: KeyboardEvent): void => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return;
    if (event.code === "KeyZ" && recording) decide("discard", recording);
    if (event.code !== "KeyP") return;
    event.preventDefault();
    if (recording) decide("keep", recording);
    else if (open) start();
    else onOpen(true);
  });
  useEffect(() => {
    window.addEventListener("keydown", onKey);
    return () => window.removeEventListener("keydown", onKey);
  }, []);
  const isActive = current !== undefined;
  useEffect(() => {
    if (isActive) onOpen(true);
  }, [isActive, onOpen]);

  if (!open) return null;
  const decisions = (episode: Episode, keys: boolean): ReactNode => (
    <>
      <button type="button" className="primary" disabled={deciding} onClick={() => decide("keep", episode)}>
        Keep {keys && <kbd aria-hidden>P</kbd>}
      </button>
      <button type="button" disabled={deciding} onClick={() => decide("discard", episode)}>
        Discard {keys && <kbd aria-hidden>Z</kbd>}
      </button>
    </>
  );
  const problems = [
    ...((current ?? last)?.problems ?? []),
    ...(outcome?.state === "failed" ? [outcome.reason] : []),
  ];
  return (
    <section className="episodes" aria-label="Episodes">
      {recording ? (
        <div className="episode-row">
          <span className="badge danger">Recording {clock(recording.seconds)}</span>
          <span className="episode-text episode-task" title={recording.task}>
            {recording.task}
          </span>
          {decisions(recording, true)}
        </div>
      ) : (
        <form
          onSubmit={(event) => {
            event.preventDefault();
            start();
          }}
        >
          <input
            ref={field}
            aria-label="Task"
            placeholder="The task, such as: put the block on the pad"
            maxLength={MAX_TASK_LENGTH}
            value={task}
            onChange={({ target }) => setTask(target.value)}
          />
          <button type="submit" disabled={!canStart}>
            Start episode <kbd aria-hidden>P</kbd>
          </button>
          <button
            type="button"
            className="quiet-button"
            aria-label="Hide episodes"
            disabled={isActive}
            onClick={() => onOpen(false)}
          >
            <X />
          </button>
        </form>
      )}
      {/* Always there, so that the controls above do not move under a finger when an episode starts or ends. */}
      <p className="aside episode-task" role="status" title={state?.folder}>
        {summary(state)}
      </p>
      {problems.length > 0 && (
        <p className="problem" role="alert">
          {problems.join(" ")}
        </p>
      )}
      {unfinished && !current && (
        <div className="episode-row">
          <p className="episode-text problem" role="alert">
            Unfinished: {unfinished.task || unfinished.id}. {unfinished.problems.join(" ")}
          </p>
          {decisions(unfinished, false)}
        </div>
      )}
    </section>
  );
}
