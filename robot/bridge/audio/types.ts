/** Sound is mono, in signed 16-bit samples. The buffer is its owner's again when the call returns. */
export type Pcm = (samples: Int16Array) => void;

interface PcmFormat {
  /** A multiple of 100, from 8000 to 48000. 48000 unless set. */
  sampleRate?: number;
}

export interface MicrophoneOptions extends PcmFormat {
  /**
   * Runs only while someone listens, and sends sound as it is captured, at most half a second at a time,
   * until the signal aborts. If it throws or rejects, listeners are told why and it is run again.
   */
  source(send: Pcm, signal: AbortSignal): void | Promise<void>;
}

export interface SpeakerOptions extends PcmFormat {
  /**
   * Runs only while someone's microphone is open. Call `receive` with what plays the sound: it gets 10 ms
   * at a time, with all who talk mixed, until the signal aborts. If either throws or rejects, talkers are told
   * why and the sink is run again.
   */
  sink(receive: (play: Pcm) => void, signal: AbortSignal): void | Promise<void>;
}

export interface AudioOptions {
  microphone?: MicrophoneOptions;
  speaker?: SpeakerOptions;
}
