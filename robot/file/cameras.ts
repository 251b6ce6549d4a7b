/** A robot file's cameras. */
import { existsSync } from "node:fs";
import { inputOf, isDevice } from "../../media/source/ffmpeg-input.ts";
import { findProgram } from "../../util/install/programs.ts";
import { mergeSettings } from "../bridge/channels/settings.ts";
import { addressProblem, parseAddress } from "./address.ts";
import type { Findings } from "./problems.ts";
import type { RobotFile } from "./schema.ts";

type CameraEntry = NonNullable<RobotFile["cameras"]>[string];

/** In a shell these would join programs or redirect them. Here they would be passed on as arguments. */
const SHELL_WORDS = ["|", "||", "&&", ">", "2>", "2>&1"];

export function judgeCameras({ cameras = {} }: RobotFile, found: Findings): void {
  for (const [name, camera] of Object.entries(cameras)) {
    const { from, command, encode, encoder, size, rate, inputFormat } = camera;
    const here = ["cameras", name];
    found.attempt(here, () => mergeSettings(name, [{ by: "the camera", settings: { encoding: "jpeg.v1" } }]));
    if (from && command) found.error(here, 'give "from" or "command", not both');
    else if (command) judgeCommand(command, [...here, "command"], found);
    else if (from) judgeAddress(from, [...here, "from"], found);
    else found.error([...here, "from"], 'is missing: give it, or a "command"');

    if (camera.mount && !camera.fovDegrees)
      found.error([...here, "fov_degrees"], 'is missing: a "mount" needs it');
    if (camera.fovDegrees && !((camera.mount?.z ?? 0) > 0))
      found.error([...here, "mount"], 'needs "z", the height of the camera above the ground');

    if (encode === "farm-pull" && !/^rtsps?:/i.test(from ?? ""))
      found.error([...here, "encode"], "the farm pulls only rtsp:// cameras");
    if (from === "whip" && encode === "farm")
      found.error([...here, "encode"], "a WHIP sender makes its own track");
    if (encoder && (command || parseAddress(from ?? "").scheme))
      found.error([...here, "encoder"], "is only for a camera that ffmpeg reads");
    for (const [key, value] of Object.entries({ size, rate, input_format: inputFormat })) {
      if (value && !isDevice(from ?? ""))
        found.error(
          [...here, key],
          "is only for a camera that ffmpeg reads from a device, such as /dev/video0",
        );
    }
  }
}

function judgeAddress(from: string, at: string[], found: Findings): void {
  const { scheme, target } = parseAddress(from);
  const problem = addressProblem(from, "camera");
  found.error(at, problem);
  if (scheme && target.includes("*")) found.error(at, "a camera has one source, so it takes no *");
  if (!scheme && !problem) found.attempt(at, () => inputOf(from));
  if (!from.startsWith("/") || existsSync(from)) return;
  if (isDevice(from)) found.warn(at, `${from} is not there now; Reins will wait for it`);
  else found.error(at, `there is no file ${from}. A topic starts with "ros2:" or "lcm:".`);
}

function judgeCommand({ argv }: NonNullable<CameraEntry["command"]>, at: string[], found: Findings): void {
  const [program = ""] = argv;
  const shellWord = argv.find((word) => SHELL_WORDS.includes(word));
  if (shellWord)
    found.error(at, `no shell reads it, so "${shellWord}" would not work: name a script of yours`);
  else if (program.includes("/") ? existsSync(program) : findProgram(program)) return;
  // The rest of such a line may hold a password.
  else if (/\s-/.test(program)) found.error(at, "put a comma between the program and each of its arguments");
  else found.warn(at, `the program ${program.split(" ")[0]} is not there now; Reins will wait for it`);
}
