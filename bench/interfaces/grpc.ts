/** gRPC over HTTP/2, with clients generated from proto/. */
import { connect } from "node:http2";
import { createClient } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { InspectService } from "../../protocol/gen/reins/robot/v1/inspect_pb.ts";
import { UpdateService } from "../../protocol/gen/reins/robot/v1/update_pb.ts";
import { AuthService } from "../../protocol/gen/reins/v1/auth_pb.ts";
import { EncoderService } from "../../protocol/gen/reins/v1/encoder_pb.ts";
import { HelpState } from "../../protocol/gen/reins/v1/help_pb.ts";
import { Role } from "../../protocol/gen/reins/v1/permit_pb.ts";
import { RouterService } from "../../protocol/gen/reins/v1/router_pb.ts";
import { SignallingService } from "../../protocol/gen/reins/v1/signalling_pb.ts";
import { TeleopService } from "../../protocol/gen/reins/v1/teleop_pb.ts";
import { ROBOT_HEADER } from "../../protocol/rpc/headers.ts";
import { grpcFrame, orderOf } from "./echo.ts";
import { isListed, lastLineOf, MOVE_MS, ROBOT } from "./features.ts";
import { inThisProcess } from "./timing.ts";

export async function grpc({ facts: { url, key, size, echo, incidentId } }, stack) {
  const sessionManager = new Http2SessionManager(url);
  const identify = (next) => (request) => {
    request.header.set("authorization", `Bearer ${key}`);
    request.header.set(ROBOT_HEADER, ROBOT);
    return next(request);
  };
  const transport = createGrpcTransport({ baseUrl: url, sessionManager, interceptors: [identify] });
  const [auth, signalling, teleop, router, encoder, update, inspect] = [
    ...[AuthService, SignallingService, TeleopService, RouterService, EncoderService],
    ...[UpdateService, InspectService],
  ].map((service) => createClient(service, transport));
  const bare = connect(echo.grpc, { maxSessionMemory: 100 });
  stack.defer(() => bare.destroy());
  stack.defer(() => sessionManager.abort());

  let [stream, messages] = [];
  const open = (method, request) => {
    stream = new AbortController();
    messages = method(request, { signal: stream.signal })[Symbol.asyncIterator]();
  };
  const next = async () => (await messages.next()).value;
  const firstOf = (method, request, read) => ({
    call() {
      open(method, request());
      return next().then(read);
    },
    after: () => stream.abort(),
  });
  async function* acquire() {
    yield { message: { case: "acquire", value: { blind: true } } };
    await new Promise(() => {});
  }
  const ask = () => router.publish({ channel: "ask", json: "1" });
  const help = (await signalling.listHelp({})).requests[0];
  const json = JSON.stringify("x".repeat(size.publishBytes));

  return inThisProcess({
    async echo(order) {
      const call = bare.request({ ":method": "POST" }).end(grpcFrame(Buffer.from(orderOf(order))));
      return (await call.reduce((bytes, chunk) => bytes + chunk.length, 0)) - 5;
    },
    "sign in": async () => (await auth.authenticate({ key })).authenticated,
    "list robots": async () => (await signalling.listRobots({})).robots.length,
    desk: firstOf(signalling.watchFleet, Object, ({ robots }) => robots.length),
    manifest: async () => (await signalling.getRobot({})).manifest.channels.filter(isListed).length,
    stop: async () => (await teleop.stop({})).state !== undefined,
    "emergency stop": {
      call: async () => (await teleop.emergencyStop({})).state.latch !== undefined,
      after: () => teleop.resetEmergencyStop({}),
    },
    "take control": firstOf(teleop.drive, acquire, ({ message }) => message.case === "granted"),
    move: async () =>
      (await teleop.move({ twist: { vx: 0.1 }, duration: { nanos: MOVE_MS * 1e6 } })).cause.code,
    publish: async () => Number((await router.publish({ channel: "text", json })).resultJson),
    "first message": firstOf(
      router.subscribe,
      () => ({ channel: "kept" }),
      ({ frame }) => frame.payload.length,
    ),
    "next message": {
      async before() {
        open(router.subscribe, { channel: "answers" });
        const first = next();
        await new Promise((resolve) => setTimeout(resolve, 30));
        await Promise.all([first, ask()]);
      },
      call: async () => (await Promise.all([next(), ask()]))[0].frame.payload.length,
      after: () => stream.abort(),
    },
    snapshot: async () => (await encoder.getFrame({})).width,
    "API call": async () => (await update.log({})).entries.length,
    explorer: async () => (await inspect.getGraph({})).entries.length,
    log: async () => lastLineOf(await inspect.readLog({})),
    "list help": async () => (await signalling.listHelp({})).requests.length,
    "claim help": {
      call: async () => (await signalling.claimHelp(help)).request.state === HelpState.CLAIMED,
      after: () => signalling.releaseHelp(help),
    },
    "list incidents": async () =>
      (await router.listIncidents({})).incidents.filter(({ id }) => id === incidentId).length,
    async "download incident"() {
      const parts = await Array.fromAsync(router.readIncident({ id: incidentId }));
      return parts.reduce((bytes, { data }) => bytes + data.length, 0);
    },
    "start episode": {
      call: async () => (await router.startEpisode({ task: "wait" })).episode.id !== "",
      after: () => router.discardEpisode({}),
    },
    "list keys": async () => (await auth.listKeys({})).keys.length,
    "make key": {
      call: async () => (await auth.createKey({ name: "new", role: Role.VIEWER })).secret !== "",
      after: () => auth.removeKey({ name: "new" }),
    },
  });
}
