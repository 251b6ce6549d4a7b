export type { Point as GroundPoint } from "../../../protocol/drive/arc.ts";
export { isTrouble } from "../../../protocol/drive/assists.ts";
export { suggestedVideoAgeMs } from "../../../protocol/drive/picture-age.ts";
export type { Axis, StreamSpec } from "../../../protocol/drive/streams.ts";
export { isNeutral } from "../../../protocol/drive/twist.ts";
export type { DriveOffer, DriveState } from "../../../protocol/gen/reins/v1/drive_pb.ts";
export { attachCreepButton } from "./input/creep-button.ts";
export { attachGamepad, type GamepadOptions } from "./input/gamepad.ts";
export { type GamepadMapping, type GamepadState, MappingRecorder } from "./input/gamepad-mapping.ts";
export { BUTTONS as GAMEPAD_BUTTONS, mapGamepad, unknownGamepads } from "./input/gamepads.ts";
export { attachJoystick, type JoystickOptions } from "./input/joystick.ts";
export { attachKeyboard, isTyping, type KeyboardOptions } from "./input/keyboard.ts";
export type { DeviceOptions } from "./input/stick.ts";
export { attachJogButton, type JogButtonOptions } from "./jog/button.ts";
export type { JogControl, Slot } from "./jog/controls.ts";
export { attachJogGamepad } from "./jog/gamepad.ts";
export { Jog, type JogInput, type JogMode } from "./jog/jog.ts";
export { attachJogKeyboard, jogKeys, NEXT_STREAM_KEY } from "./jog/keyboard.ts";
export { type Lane, laneOf, PoseTrail } from "./lane.ts";
export type {
  Cause,
  Control,
  Drive,
  Feedback,
  Input,
  Limit,
  Motion,
  StopReport,
  TakeOptions,
  Twist,
} from "./types.ts";
