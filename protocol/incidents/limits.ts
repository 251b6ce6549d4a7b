/** How far a robot may send ahead of what a reader has taken. It bounds the hub's memory for one download. */
export const READ_WINDOW_BYTES = 2 ** 20;
export const MAX_PART_BYTES = 2 ** 16;
export const MAX_NOTE_LENGTH = 300;

export const NOT_RECORDING = "the robot has no black box: start it with --record DIR";
