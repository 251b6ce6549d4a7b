import { Code, ConnectError, type HandlerContext } from "@connectrpc/connect";
import { holderOf } from "../../protocol/access/call-limit.ts";
import { randomSecret } from "../../protocol/access/secrets.ts";
import { Role } from "../../protocol/gen/reins/v1/permit_pb.ts";
import { type CallStream, serveBidiStream, serveServerStream } from "../../protocol/rpc/call-stream.ts";
import { BRIDGE_IDENTITY, cameraIdentity, sessionIdOf, viewerIdentity } from "../../protocol/sfu/identity.ts";
import { onAbort } from "../../util/async/lifetime.ts";
import { follow } from "../../util/async/value.ts";
import { mayReach } from "../shared/access/reach.ts";
import { keyAttributes } from "../shared/access/robot-tickets.ts";
import { callerOf, signedInCaller } from "../shared/caller.ts";
import { robotOffline } from "../shared/robot-links.ts";
import type { Service } from "../shared/service.ts";
import { admit } from "./admission.ts";
import { FleetFeed } from "./fleet-feed.ts";
import { HelpQueue } from "./help/help-queue.ts";
import { helpMethods } from "./help/methods.ts";
import { pinIdOf } from "./listings.ts";
import { OnlineRobots } from "./online-robots.ts";
import type { Presence } from "./presence.ts";
import { evictRemovedKeys } from "./removed-keys.ts";
import { Rooms } from "./rooms.ts";

export const signallingService: Service<"signalling"> = (context) => {
  const online = new OnlineRobots(context);
  const fleet = new FleetFeed(context, online);
  const help = new HelpQueue(context);
  const rooms = context.livekitUrl ? new Rooms(context, context.livekitUrl) : undefined;
  const robotOf = (call: HandlerContext): Presence => online.get(callerOf(call).robot);
  const belongsTo = (robot: string) => (identity: string) =>
    online.find(robot)?.viewers.has(identity) ?? false;

  context.pendingStops.keepFresh();
  if (context.livekitUrl) evictRemovedKeys(context, context.livekitUrl);

  function requireRooms(): Rooms {
    if (!rooms) throw new ConnectError("this hub runs without WebRTC", Code.FailedPrecondition);
    return rooms;
  }

  /** A call that lasts as long as the robot's link. */
  function withRobot<Out>(
    call: HandlerContext,
    start: (stream: CallStream<Out>, robot: Presence) => void,
  ): AsyncIterable<Out> {
    return serveServerStream<Out>(call.signal, (stream) => {
      const robot = robotOf(call);
      onAbort(
        stream.signal,
        onAbort(robot.signal, () => stream.close(robotOffline(robot.id))),
      );
      start(stream, robot);
    });
  }

  return {
    ...helpMethods(context, help.store),

    async listRobots(_request, call) {
      const { session } = callerOf(call);
      const pinId = pinIdOf(session);
      return { robots: (await online.list(pinId)).filter(({ id }) => !session || mayReach(session, id)) };
    },

    watchFleet: (_request, call) =>
      serveServerStream(call.signal, (stream) => fleet.watch(signedInCaller(call).session, stream)),

    getRobot: (_request, call) => ({ manifest: robotOf(call).manifest.get() }),

    join: ({ viewerId }, call) =>
      withRobot(call, (stream, robot) => {
        const { session } = signedInCaller(call);
        if (!/^[\w-]{0,32}$/.test(viewerId)) {
          throw new ConnectError("a viewer id is up to 32 letters, digits, _ and -", Code.InvalidArgument);
        }
        onAbort(stream.signal, robot.joins.take(holderOf(session)));
        const identity = viewerIdentity(session.id, viewerId || randomSecret(6));
        follow(robot.manifest, stream.signal, (value) => stream.send({ event: { case: "manifest", value } }));
        follow(robot.admitted, stream.signal, (sessions) => {
          const members = sessions.map(({ id, name, role }) => ({ sessionId: id, name, role }));
          stream.send({ event: { case: "company", value: { members } } });
        });
        let toldHealth: unknown;
        follow(robot.summary, stream.signal, ({ health }) => {
          if (health && health !== toldHealth) stream.send({ event: { case: "health", value: health } });
          toldHealth = health;
        });
        let toldSilent = false;
        follow(robot.silent, stream.signal, (value) => {
          if (value !== toldSilent) stream.send({ event: { case: "silent", value } });
          toldSilent = value;
        });
        robot.viewers.hold(identity, stream.signal);
        if (!rooms) return;
        rooms
          .ticket(robot.id, identity, robot.takesAsViewer(session) ? Role.VIEWER : session.role)
          .then(
            (token) => stream.send({ event: { case: "ticket", value: { token, identity } } }),
            stream.close,
          );
        const belongs = belongsTo(robot.id);
        onAbort(stream.signal, () => belongs(identity) || rooms.evict(robot, identity, belongs));
      }),

    watchCamera: ({ camera, small }, call) =>
      withRobot(call, (stream, robot) => {
        (small ? robot.smallCameras : robot.cameras).hold(cameraNamed(robot, camera), stream.signal);
        stream.send({});
      }),

    link: (requests, call) =>
      serveBidiStream(requests, call.signal, (stream) => {
        const { robot } = callerOf(call);
        let presence: Promise<Presence> | undefined;
        return (request) => {
          if (presence)
            return void presence.then((registered) => registered.receive(request)).catch(stream.close);
          if (request.message.case !== "register")
            throw new ConnectError("register first", Code.InvalidArgument);
          presence = online.register(robot, request.message.value, stream);
          presence.then((registered) => help.attach(registered), stream.close);
          presence.then((registered) => rooms?.adopt(registered, belongsTo(robot)), stream.close);
        };
      }),

    async getTicket({ camera, small }, call) {
      const robot = robotOf(call);
      const identity = camera ? cameraIdentity(cameraNamed(robot, camera), small) : BRIDGE_IDENTITY;
      const attributes = keyAttributes(context, robot.id, identity, callerOf(call).session);
      return {
        ticket: {
          identity,
          token: await requireRooms().ticket(robot.id, identity, Role.ROBOT, attributes),
        },
      };
    },

    admit: (_request, call) =>
      withRobot(call, (stream, robot) => {
        admit(context, robot, signedInCaller(call).session, stream).catch(stream.close);
      }),

    listAdmitted(_request, call) {
      const robots = online.here().filter(({ id }) => mayReach(signedInCaller(call).session, id));
      return {
        members: robots.flatMap(({ id: robot, admitted }) =>
          admitted.get().map(({ id, name, role }) => ({ robot, sessionId: id, name, role })),
        ),
      };
    },

    checkPin: (request, call) => robotOf(call).checkPin(request),

    async checkParticipant({ identity }, call) {
      const robot = robotOf(call);
      await requireRooms().open(robot.id);
      if (sessionIdOf(identity) && !robot.viewers.has(identity)) {
        throw new ConnectError("the Join call that gave this ticket has ended", Code.PermissionDenied);
      }
      return {};
    },
  };
};

function cameraNamed(robot: Presence, name: string): string {
  const names = robot.manifest.get().media?.cameras.map((camera) => camera.name) ?? [];
  const found = name ? names.find((other) => other === name) : names[0];
  if (found !== undefined) return found;
  throw new ConnectError(
    `robot "${robot.id}" has no such camera; it has: ${names.join(", ") || "none"}`,
    Code.NotFound,
  );
}
