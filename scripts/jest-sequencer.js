/** Starts the long files first. Jest has no timings in a fresh clone, and a file's size says little of its time. */
import { readFileSync } from "node:fs";
import Sequencer from "@jest/test-sequencer";

const STARTS_PROGRAMS = /\b(start(Browser|Failover|Process|Reins|Valkey)|conformance|output|sourceRos)\(/;

export default class LongFirst extends Sequencer {
  sort(tests) {
    const isLong = ({ path }) => STARTS_PROGRAMS.test(readFileSync(path, "utf8"));
    const { true: long = [], false: short = [] } = Object.groupBy(super.sort(tests), isLong);
    return [...long, ...short];
  }
}
