/** The page of a robot's incidents, with one of them open if it is named. */
export function incidentsLink(robot: string, incident = ""): string {
  return `#${new URLSearchParams({ robot, incident })}`;
}
