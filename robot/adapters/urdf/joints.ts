import sax from "sax";

export interface UrdfJoint {
  type: string;
  /** NaN where the URDF does not say. */
  lower: number;
  upper: number;
  velocity: number;
}

export interface UrdfJoints {
  joints: Map<string, UrdfJoint>;
  /** The link that no joint carries. */
  root: string | undefined;
}

/** The limits of a URDF's joints. Text that is no URDF has none. */
export function jointsOfUrdf(urdf: string): UrdfJoints {
  const joints = new Map<string, UrdfJoint>();
  const links = new Set<string>();
  const carried = new Set<string>();
  const path: string[] = [];
  let joint: UrdfJoint | undefined;
  const parser = sax.parser(true);
  parser.onopentag = ({ name, attributes }) => {
    path.push(name);
    const place = path.join("/");
    const text = (key: string): string => String(attributes[key] ?? "");
    // A bound that is left out is zero.
    const bound = (key: string): number => Number(text(key));
    if (place === "robot/link") links.add(text("name"));
    if (place === "robot/joint/child") carried.add(text("link"));
    if (place === "robot/joint") {
      joint = { type: text("type"), lower: Number.NaN, upper: Number.NaN, velocity: Number.NaN };
      joints.set(text("name"), joint);
    }
    if (place === "robot/joint/limit" && joint)
      Object.assign(joint, {
        lower: bound("lower"),
        upper: bound("upper"),
        velocity: bound("velocity") || Number.NaN,
      });
  };
  parser.onclosetag = () => void path.pop();
  parser.onerror = () => parser.resume();
  parser.write(urdf).close();
  return { joints, root: [...links].find((link) => !carried.has(link)) };
}
