import type { DescService } from "@bufbuild/protobuf";
import type { ServiceImpl } from "@connectrpc/connect";
import type { Keyring } from "../access/keyring.ts";
import type { Secrets } from "../access/secrets.ts";
import type { Tokens } from "../access/tokens.ts";
import type { Audit } from "../audit/audit.ts";
import { AuthService } from "../gen/reins/v1/auth_pb.ts";
import { EncoderService } from "../gen/reins/v1/encoder_pb.ts";
import { RouterService } from "../gen/reins/v1/router_pb.ts";
import { SignallingService } from "../gen/reins/v1/signalling_pb.ts";
import { TeleopService } from "../gen/reins/v1/teleop_pb.ts";
import type { Log } from "../log/log.ts";
import type { Store } from "../store/store.ts";
import type { Directory } from "./directory.ts";
import type { Metrics } from "./metrics.ts";
import type { Peers } from "./peers.ts";

export const SERVICES = {
  router: RouterService,
  "session-auth": AuthService,
  signalling: SignallingService,
  teleop: TeleopService,
  "encoder-farm": EncoderService,
} as const;

export type ServiceName = keyof typeof SERVICES;

export const SERVICE_NAMES = Object.keys(SERVICES) as ServiceName[];

export function serviceName(service: DescService): ServiceName {
  return SERVICE_NAMES.find((name) => SERVICES[name].typeName === service.typeName) as ServiceName;
}

/** All that a service gets from the process that runs it. */
export interface ServiceContext {
  name: ServiceName;
  log: Log;
  audit: Audit;
  metrics: Metrics;
  /** Aborts when the hub shuts down. */
  signal: AbortSignal;
  store: Store;
  directory: Directory;
  peers: Peers;
  secrets: Secrets;
  tokens: Tokens;
  keyring: Keyring;
  /** LiveKit's private HTTP address, or undefined on a hub without WebRTC. */
  livekitUrl: string | undefined;
  /** For the encoder farm: the most tracks that one worker encodes, and the hosts and ranges it may pull from. */
  farm: { cameras?: number; pull?: string[] };
}

export type Service<Name extends ServiceName> = (
  context: ServiceContext,
) => ServiceImpl<(typeof SERVICES)[Name]>;
