/** Prints, as JSON, what the checker says to each planted bug. */
import { BUGS } from "./bugs.ts";
import { simulate } from "./simulate.ts";

function verdictOn(bug) {
  try {
    simulate(3, 2_000_000, bug);
    return "nothing was noticed";
  } catch (error) {
    return error.message;
  }
}

console.log(
  JSON.stringify(Object.fromEntries(Object.entries(BUGS).map(([name, [bug]]) => [name, verdictOn(bug)]))),
);
