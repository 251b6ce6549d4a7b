import { DOMParser, Document, Element, onErrorStopParsing } from "@xmldom/xmldom";

// A worker has no DOM, and urdf-loader tells its input's kind by these names.
Object.assign(globalThis, { Document, Element });

/** The robot's element, with as much of the DOM as urdf-loader uses. Throws if the text is no URDF. */
export function parseUrdf(urdf: string): globalThis.Element {
  let robot: Element | null;
  try {
    const parser = new DOMParser({ onError: onErrorStopParsing });
    robot = parser.parseFromString(urdf.trimStart(), "text/xml").documentElement;
  } catch (cause) {
    throw new Error("it is no URDF", { cause });
  }
  if (robot?.nodeName !== "robot") throw new Error("it is no URDF");
  // The loader would fetch them.
  for (const texture of [...robot.getElementsByTagName("texture")]) texture.parentNode?.removeChild(texture);
  // Its one query asks whether a link is a joint's child.
  const children = new Map(
    [...robot.getElementsByTagName("child")].map((child) => [
      `child[link="${child.getAttribute("link")}"]`,
      child,
    ]),
  );
  const querySelector = (selector: string): Element | null => children.get(selector) ?? null;
  return Object.assign(robot, { querySelector }) as unknown as globalThis.Element;
}
