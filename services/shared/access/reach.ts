import type { Session } from "../../../protocol/gen/reins/v1/session_pb.ts";

export function mayReach(session: Session, robot: string): boolean {
  return session.robots.length === 0 || session.robots.includes(robot);
}

/** Whether the session reaches every robot of a key or another session. No robots means all. */
export function reachesAll(session: Session, robots: readonly string[] = []): boolean {
  if (session.robots.length === 0) return true;
  return robots.length > 0 && robots.every((robot) => session.robots.includes(robot));
}
