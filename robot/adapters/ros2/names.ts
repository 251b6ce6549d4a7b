import type { Ros2Options } from "./options.ts";

/** Why ROS would refuse the name of a topic, service or action, if it would. A * stands for any part of one. */
export function ros2NameProblem(address: string): string | undefined {
  if (/^\/?[A-Za-z_*][\w*]*(\/[A-Za-z_*][\w*]*)*$/.test(address)) return undefined;
  return `"${address}" is no ROS name: its parts, between single slashes, hold letters, digits and _, and start with no digit`;
}

export function resolveName(address: string, { namespace = "" }: Ros2Options): string {
  const name = address.startsWith("/")
    ? address
    : `/${[...namespace.split("/"), address].filter(Boolean).join("/")}`;
  const problem = ros2NameProblem(name);
  if (problem) throw new Error(problem);
  return name;
}

/** "std_msgs/Bool" is short for "std_msgs/msg/Bool". */
export function fullType(type: string): string {
  return type.replace(/^(\w+)\/(\w+)$/, "$1/msg/$2");
}

/** ROS's own tools leave these out of their lists too. */
export function isHidden(name: string): boolean {
  return name.includes("/_") || name === "/parameter_events";
}
