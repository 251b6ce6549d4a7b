import type { LcmSchema } from "../../../protocol/encodings/lcm/schema.ts";
import type { Motors } from "../../index.ts";
import type { AdapterContext } from "../adapter.ts";
import { LcmBus, lcmGroup } from "./bus.ts";
import { Catalogue, TWIST, typeInName } from "./catalogue.ts";
import { encodeLcm } from "./encode.ts";
import { stamped, type TwistMembers, twistMembers, twistMessage } from "./members.ts";

/** A robot file's `lcm` section. */
export interface LcmOptions {
  url?: string;
  /** Files and folders of .lcm definitions. */
  schemas?: string[];
  twist?: TwistMembers;
  /** Where a message of joint states has its positions, and the joints in order if it does not name them. */
  jointStates?: { member?: string; names?: string[] };
}

/** LCM cannot ask a base what it takes, so this throws where a guess could be silently ignored. */
export function driveSchema(catalogue: Catalogue, channel: string, type: string | undefined): LcmSchema {
  const named = type ?? typeInName(channel);
  if (named === undefined && catalogue.own.length > 0 && !catalogue.own.includes(TWIST))
    throw new Error("say in drive.type which of your LCM types the base takes");
  return catalogue.schema(named ?? TWIST);
}

export function openLcmMotors(
  channel: string,
  { log }: AdapterContext,
  options: LcmOptions & { type?: string },
): Motors {
  const schema = driveSchema(new Catalogue(options.schemas), channel, options.type);
  const members = twistMembers(schema, options.twist);
  const bus = new LcmBus(lcmGroup(options.url), log);
  return {
    lossy: true,
    write: (twist) =>
      bus.publish({
        channel,
        data: encodeLcm(schema, stamped(schema, twistMessage(twist, members), Date.now())),
      }),
    close: () => bus.close(),
  };
}
