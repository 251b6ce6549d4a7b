/** Prints, as JSON, what the checker says to each planted bug. */
import { ARM_BUGS } from "./arm.ts";
import { BUGS } from "./bugs.ts";
import { simulate } from "./simulate.ts";

function verdictOn(name, bug) {
  try {
    simulate(3, 2_000_000, bug, name in ARM_BUGS);
    return "nothing was noticed";
  } catch (error) {
    return error.message;
  }
}

console.log(
  JSON.stringify(
    Object.fromEntries(
      Object.entries({ ...BUGS, ...ARM_BUGS }).map(([name, [bug]]) => [name, verdictOn(name, bug)]),
    ),
  ),
);
