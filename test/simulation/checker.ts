/**
 * What must hold after every step, written from the rules and sharing no code with the safety core. It sees what
 * went in and what came out, never the core's own state.
 */
import { ok } from "node:assert";
import { ASSIST_SETTINGS, AssistChecker, isLowered } from "./assist-checker.ts";
import { AutonomyChecker } from "./autonomy-checker.ts";
import { TakeoverChecker } from "./takeover-checker.ts";

const [WATCHDOG_MS, MAX_AGE_MS, LEASE_MS, RESUME_MS, PAD_HOLD_MS] = [300, 500, 3000, 1000, 2000];
const MAX_VIDEO_AGE_MS = 700;
export const SETTINGS = { maxLinear: 0.8, maxAngular: 1, boost: 2, ...ASSIST_SETTINGS };

const isZero = ({ vx, vy, wz }) => vx === 0 && vy === 0 && wz === 0;
const isFinite3 = ({ vx, vy, wz }) => [vx, vy, wz].every(Number.isFinite);

export class Checker {
  #generation = 0n;
  #latchedMs;
  #motors = { moving: false, fedMs: 0 };
  readonly #takeover = new TakeoverChecker();
  /** All that a restart forgets. */
  #run;

  constructor() {
    this.restart();
  }

  restart() {
    const pad = { pushedMs: -Infinity, pushed: false, blocked: true, movedMs: -Infinity };
    this.#run = {
      heard: new Map(),
      blind: new Map(),
      stops: [],
      head: undefined,
      streams: new Map(),
      stopStep: 0,
      pad,
    };
    this.#run.assists = new AssistChecker();
    this.#run.autonomy = new AutonomyChecker();
    this.#takeover.restart();
  }

  /** One step of the core. */
  step(step, now, event, truth, effects, shown) {
    const run = this.#run;
    const seen = { step, now, event, truth };
    const id = event.kind === "heartbeat" ? event.id : event.caller?.id;
    if (id) run.heard.set(id, now);
    if (event.kind === "acquire") run.blind.set(id, event.blind);
    if (event.kind === "gone") run.heard.delete(event.id);
    // A Move that an obstacle blocks ends in the step in which it began.
    const refused = effects.some(({ kind, to }) => (kind === "refused" || kind === "ended") && to.id === id);
    seen.begunMove = event.kind === "move" && !refused ? event : undefined;
    run.assists.begin(seen, effects);
    if (event.kind === "local") this.#padInput(event.twist, now);

    let stopZeros = 0;
    for (const effect of effects) {
      const { kind, twist, cause } = effect;
      if (kind === "granted") this.#granted(effect, step);
      if (kind === "freed") run.lease = undefined;
      if (kind === "ended" && effect.to.id === run.move?.caller.id) run.move = undefined;
      if (kind === "latch" && effect.by === undefined) this.#cleared(seen);
      // A driver who is back in time after a gap has resumed, even if an assist holds the robot still.
      if (kind === "judged" && !effect.refused && now < run.resumeUntil) run.neutral = true;
      if (kind === "stream") this.#stream(effect, seen);
      if (kind !== "output") continue;
      if (isZero(twist)) run.assists.zero();
      if (event.kind === "stop" && /stop$/.test(cause) && isZero(twist)) stopZeros++;
      else if (isZero(twist)) this.#zero(cause, seen);
      else this.#motion(effect, seen);
    }
    if (seen.begunMove) this.#moveBegan(seen);
    if (event.kind === "command") this.#noteNeutral(seen);
    if (event.kind === "stop") this.#stopped(seen, stopZeros, effects);
    if (event.kind === "base") this.#baseChanged(seen);
    this.#mayGoOn(now);
    run.assists.end(seen, effects, !run.move && run.source !== "pad", run.source === "pad");
    this.#takeover.step(event, effects);
    run.autonomy.step(seen, effects, shown, this.#latchedMs !== undefined);
  }

  /** What the motors get, behind the guard. It is also called when time alone has passed. */
  motors(now, twist) {
    if (twist) this.#motors = { moving: !isZero(twist), fedMs: now };
    const { moving, fedMs } = this.#motors;
    ok(!moving || now - fedMs <= WATCHDOG_MS + 100, "the motors run on with nobody feeding them");
  }

  #granted({ to, generation }, step) {
    const run = this.#run;
    ok(!run.lease, "a second lease was granted");
    ok(!run.source || run.source === "pad", "the lease changed hands without a zero");
    ok(generation > this.#generation, "a generation did not rise");
    this.#generation = generation;
    run.lease = { caller: to, generation, marks: {} };
    this.#needNeutral(step);
  }

  #needNeutral(step, resumeUntil = 0) {
    Object.assign(this.#run, { stopStep: step, neutral: false, resumeUntil });
  }

  #stopped({ step, now, event }, zeros, effects) {
    const run = this.#run;
    ok(zeros === 1, `a stop gave ${zeros} zeros`);
    ok(effects.filter(({ kind }) => kind === "cancel").length === 1, "a stop did not cancel once");
    ok(!run.head && !run.move, "a stop left a stream or a move running");
    run.source = undefined;
    run.stops = [...run.stops.filter(({ atMs }) => now - atMs < 2000), { by: event.principal, atMs: now }];
    run.pad.blocked ||= run.pad.pushed;
    this.#needNeutral(step);
    if (event.emergency) this.#latchedMs = now;
  }

  #baseChanged({ step, event }) {
    const run = this.#run;
    const away = event.condition === "away";
    if (away === Boolean(run.baseAway)) return;
    run.baseAway = away;
    run.pad.blocked ||= run.pad.pushed;
    this.#needNeutral(step);
  }

  #cleared({ step, event }) {
    ok(event.kind === "reset" && event.echoMs >= this.#latchedMs, "the latch was cleared by no fresh reset");
    this.#latchedMs = undefined;
    this.#needNeutral(step);
  }

  #zero(cause, { step, now }) {
    const run = this.#run;
    ok(run.source, `a zero (${cause}) went to a robot at rest`);
    if (/watchdog/.test(cause)) ok(now - run.fedMs >= WATCHDOG_MS, "a watchdog fired early");
    run.source = undefined;
    if (cause !== "command" && cause !== "obstacle")
      this.#needNeutral(step, cause === "watchdog" ? run.fedMs + RESUME_MS : 0);
  }

  #motion({ twist, cause }, seen) {
    const run = this.#run;
    const { event, now } = seen;
    ok(this.#latchedMs === undefined, "motion while latched");
    const source = cause === "local" ? "pad" : run.lease?.generation;
    ok(source, "motion without a lease");
    ok((run.source ?? source) === source, "two sources interleave");
    const move = seen.begunMove ?? run.move;
    if (cause === "local") {
      ok(
        event.kind === "local" && isLowered(twist, event.twist, 2),
        "not the pad's twist, within the limits",
      );
      ok(!run.pad.blocked, "the pad moved without passing through neutral");
    } else if (move) ok(isLowered(twist, move.twist, 1), "not the move's twist, within the limits");
    else {
      this.#obeyed("twist", seen);
      ok(isLowered(twist, event.command.action.twist, 2), "not the command's twist, within the limits");
      run.neutral = true;
    }
    const driver = {
      caller: run.lease?.caller,
      command: event.command,
      blind: run.blind.get(run.lease?.caller.id),
    };
    run.assists.motion(twist, cause === "local" ? {} : move ? { caller: move.caller } : driver, now);
    Object.assign(run, { source, fedMs: now });
  }

  #stream({ name, values }, seen) {
    const { streams } = this.#run;
    if (values) this.#obeyed(name, seen);
    ok(
      values?.every(Number.isFinite) ?? streams.has(name),
      "a stream got an unsound value, or went quiet twice",
    );
    if (values) streams.set(name, seen.now);
    else streams.delete(name);
    // The stream that has gone unfed for longest stands for them all.
    this.#run.head = streams.size > 0 ? { fedMs: Math.min(...streams.values()) } : undefined;
  }

  /** A command has moved something. */
  #obeyed(stream, { now, event, truth }) {
    const run = this.#run;
    const { lease } = run;
    ok(event.kind === "command" && lease, "motion without a command");
    const { generation, sequence, echoMs, frameCaptureMs } = event.command;
    ok([lease.caller.id, lease.caller.sfu].includes(event.from), "a command from another than the holder");
    ok(generation === lease.generation, "a command of another generation");
    ok(sequence > (lease.marks[stream] ?? 0), "a command out of order");
    ok(now - echoMs <= MAX_AGE_MS, "a stale command");
    ok(truth.beaconStep >= run.stopStep, "a command from before the last stop");
    ok(run.neutral || now < run.resumeUntil, "motion after a stop with no neutral between");
    lease.marks[stream] = sequence;
    lease.pictureDueMs = run.blind.get(lease.caller.id) ? Infinity : frameCaptureMs + MAX_VIDEO_AGE_MS;
    ok(now <= lease.pictureDueMs, "motion by an old picture");
  }

  #noteNeutral({ event: { from, command }, truth }) {
    const run = this.#run;
    const { lease } = run;
    if (!lease || ![lease.caller.id, lease.caller.sfu].includes(from) || truth.beaconStep < run.stopStep)
      return;
    if (command.action.twist && isZero(command.action.twist)) run.neutral = true;
    // A command that moved nothing may still have shown a newer picture.
    lease.pictureDueMs = Math.max(lease.pictureDueMs, command.frameCaptureMs + MAX_VIDEO_AGE_MS);
  }

  #moveBegan({ now, event, truth }) {
    const run = this.#run;
    ok(run.lease?.caller.session === event.caller.session, "a move under another's lease");
    ok(now - truth.askedMs <= 1000 && event.durationMs <= 5000, "a stale or overlong move");
    const stop = run.stops.find(({ by, atMs }) => by !== event.caller.principal && now - atMs < 2000);
    ok(!stop, "a move just after another's stop");
    run.move = { ...event, endMs: now + event.durationMs };
  }

  #padInput(twist, now) {
    const { pad } = this.#run;
    if (!isFinite3(twist)) return;
    if (isZero(twist)) return void Object.assign(pad, { pushed: false, blocked: false });
    pad.blocked ||=
      this.#latchedMs !== undefined || this.#run.baseAway || (pad.pushed && now - pad.pushedMs >= RESUME_MS);
    Object.assign(pad, { pushed: true, pushedMs: now });
  }

  /** Whatever still moves at the end of a step must have the right to. */
  #mayGoOn(now) {
    const { source, fedMs, head, lease, move, heard, pad } = this.#run;
    if (!source && !head) return;
    ok(this.#latchedMs === undefined, "moving while latched");
    ok(!this.#run.baseAway, "commands go to a base that is away");
    if (head) ok(now - head.fedMs < WATCHDOG_MS, "a silent stream was not ended");
    if (source && !move) ok(now - fedMs < WATCHDOG_MS, "the watchdog is late");
    if (source === "pad" && !head) return;
    ok(now - pad.pushedMs >= PAD_HOLD_MS, "remote motion while the pad holds control");
    ok(lease, "moving without a lease");
    const isLive = ({ id }) => now - heard.get(id) < LEASE_MS;
    if (move) ok(now < move.endMs && isLive(move.caller), "a move ran on");
    if (move && !head) return;
    ok(isLive(lease.caller), "moving on a dead lease");
    ok(now <= lease.pictureDueMs, "moving by a frozen picture");
  }
}
