export { type DaemonCall, type DaemonMethod, serveDaemon } from "../../../lib/jsonrpc/daemon.ts";
export { JsonRpcError } from "../../../lib/jsonrpc/messages.ts";
export type { ApiOptions } from "./api.ts";
