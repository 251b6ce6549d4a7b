/** The rows of the table: what each feature is given, what it must answer, and what its baseline carries. */

export const SIZES = {
  small: {
    robots: 1,
    keys: 3,
    channels: 3,
    publishBytes: 20,
    messageBytes: 200,
    picture: { width: 320, height: 240 },
    apiEntries: 2,
    graphEntries: 10,
    logLines: 10,
    incidentBytes: 100_000,
    recordedMessages: 100,
  },
  large: {
    robots: 100,
    keys: 1800,
    channels: 500,
    publishBytes: 30_000,
    messageBytes: 4_000_000,
    picture: { width: 1920, height: 1080 },
    apiEntries: 15_000,
    graphEntries: 5000,
    logLines: 20_000,
    incidentBytes: 30_000_000,
    recordedMessages: 100_000,
  },
};

export const ROBOT = "bench";
export const MOVE_MS = 20;

const LOG_PAGE_BYTES = 8192;

const hub = (down, up = 50) => ({ hops: 1, up, down });
const robot = (down, up = 50) => ({ hops: 2, up, down });

/**
 * By feature: the answer that a call must give, and the `echo` that is its baseline. An echo goes `hops` far, with
 * `up` bytes and `down` back, or only copies `copyBytes`. `restMs` between calls and `maxCalls` keep them under a rate limit.
 */
export function featuresFor(size, { incidentBytes }) {
  const { robots, keys, channels, publishBytes, messageBytes, picture, apiEntries, graphEntries } = size;
  return {
    "sign in": { answer: true, echo: hub(500) },
    "list robots": { answer: robots, echo: hub(50 * robots) },
    desk: { answer: robots, echo: hub(100 * robots) },
    manifest: { answer: channels, echo: hub(60 * channels) },
    "open robot": { answer: true, echo: robot(60 * channels) },
    stop: { answer: true, echo: robot(100) },
    "emergency stop": { answer: true, echo: robot(100) },
    "take control": { answer: true, echo: robot(100), restMs: 20 },
    move: { answer: "move_done", echo: { ...robot(100), waitMs: MOVE_MS }, restMs: 20 },
    publish: { answer: publishBytes, echo: robot(20, publishBytes) },
    button: { answer: true, echo: robot(20) },
    "send message": { answer: messageBytes, echo: { copyBytes: messageBytes }, restMs: 20 },
    "send picture": {
      answer: picture.width,
      echo: { copyBytes: 3 * picture.width * picture.height },
      restMs: 40,
    },
    "first message": { answer: messageBytes, echo: robot(messageBytes), restMs: 20 },
    "next message": { answer: messageBytes, echo: robot(messageBytes) },
    snapshot: { answer: picture.width, echo: { ...robot(0), jpeg: true }, restMs: 50 },
    "API call": { answer: apiEntries, echo: robot(45 * apiEntries) },
    explorer: { answer: graphEntries, echo: robot(60 * graphEntries), restMs: graphEntries / 20 },
    log: { answer: size.logLines, echo: robot(Math.min(100 * size.logLines, LOG_PAGE_BYTES)) },
    "ask for help": { answer: "waiting", echo: hub(100), maxCalls: 7 },
    "list help": { answer: robots, echo: hub(150 * robots) },
    "claim help": { answer: true, echo: hub(150) },
    "list incidents": { answer: 1, echo: robot(200) },
    "download incident": { answer: incidentBytes, echo: robot(incidentBytes) },
    "start episode": { answer: true, echo: { ...robot(0), jpeg: true }, restMs: 500 },
    "list keys": { answer: keys + robots, echo: hub(60 * (keys + robots)) },
    "make key": { answer: true, echo: hub(150) },
  };
}

/** The channels that `size.channels` counts. */
export const isListed = ({ name }) => name.startsWith("listed_");

/** The number in the last of a log's lines. This also runs in the page. */
export const lastLineOf = ({ lines }) => Number(/\d+/.exec(lines.at(-1).text));
