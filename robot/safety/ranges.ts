/** A drive setting that cannot work. `path` names it below `drive`, in camel case. */
export class SettingError extends Error {
  readonly path: readonly string[];
  readonly problem: string;

  constructor(
    path: readonly string[],
    problem: string,
    message = `the drive's ${path.join(".")} ${problem}`,
  ) {
    super(message);
    this.path = path;
    this.problem = problem;
  }
}

/** Throws for the first of the numbers that is given and out of its range. */
export function checkRanges<Name extends string>(
  settings: Partial<Record<NoInfer<Name>, number>>,
  ranges: Record<Name, readonly [least: number, most: number]>,
  parent: readonly string[] = [],
): void {
  for (const name of Object.keys(ranges) as Name[]) {
    const [least, most] = ranges[name];
    const value = settings[name] ?? least;
    if (!Number.isFinite(value) || value < least || value > most)
      throw new SettingError([...parent, name], `is ${value}: give a number from ${least} to ${most}`);
  }
}
