export { ffmpegMicrophone, ffmpegSpeaker } from "../../adapters/ffmpeg/audio.ts";
export type { AudioOptions, MicrophoneOptions, Pcm, SpeakerOptions } from "./types.ts";
