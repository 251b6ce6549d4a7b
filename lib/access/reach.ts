import type { Session } from "../gen/reins/v1/session_pb.ts";

export function mayReach(session: Session, robot: string): boolean {
  return session.robots.length === 0 || session.robots.includes(robot);
}
