import type { GraphRules } from "../index.ts";
import { parseAddress, type Scheme } from "./address.ts";
import type { RobotFile } from "./schema.ts";
import { jointStatesAddress, streamEntries } from "./streams.ts";

/** What a robot file has claimed in one middleware's graph, which the explorer must respect. */
export function graphRulesOf(file: RobotFile, scheme: Scheme): GraphRules {
  const { channels = {}, drive, indicator } = file;
  const streams = Object.values(streamEntries(file)).map(({ to }) => to);
  const targetsOf = (address = ""): string[] => {
    const parsed = parseAddress(address);
    return parsed.scheme === scheme ? [parsed.target] : [];
  };
  return {
    scopes: Object.values(channels).flatMap(({ from, to, requiredScope: scope }) =>
      scope ? targetsOf(from ?? to).map((address) => ({ address, scope })) : [],
    ),
    reserved: [
      drive?.to,
      drive?.lock,
      drive?.local,
      drive?.cancel,
      indicator,
      streams,
      jointStatesAddress(file),
    ]
      .flat()
      .flatMap((each) => targetsOf(each)),
  };
}
