import { type MouseEvent, useCallback, useMemo, useRef, useState } from "react";
import { type FleetList, type FleetReport, type Hub, permissionsOf } from "../../sdk/index.ts";
import { Badge } from "../common/badge.tsx";
import { sentence } from "../common/format.ts";
import { useHeldOrder } from "./held-order.ts";
import { RobotRow } from "./robot-row.tsx";
import { arrange, FILTERS, type Filter, troublesOf } from "./triage.ts";

const TOP_ROWS = 16;
const CONFIRMED_SHOWN_MS = 15_000;

interface RobotListProps {
  hub: Hub;
  list: FleetList;
  /** Why each robot that has an open help request needs help, by its id. */
  helpReasons: ReadonlyMap<string, string>;
}

export function RobotList({ hub, list, helpReasons }: RobotListProps) {
  const { robots } = list;
  const live = list.state === "live";
  const [search, setSearch] = useState("");
  const [filter, setFilter] = useState<Filter>("All");
  const triaged = useMemo(
    () =>
      [...robots.values()].map((robot) => ({
        robot,
        troubles: troublesOf(robot, helpReasons.get(robot.id)),
      })),
    [robots, helpReasons],
  );
  const wanted = useMemo(() => arrange(triaged, filter, search), [triaged, filter, search]);
  const rows = useRef<HTMLUListElement>(null);
  const { order, held, sortNow, formerRowAt } = useHeldOrder(wanted, `${filter} ${search}`, rows);
  const [stops, stop] = useStops(hub);

  /** The robot whose row has just moved away from under this press. */
  const displaced = ({ target, clientY }: MouseEvent): string | undefined => {
    const former = formerRowAt(clientY);
    return former === (target as Element).closest("li")?.dataset.robot ? undefined : former;
  };
  const isStop = ({ target }: MouseEvent): boolean => (target as Element).closest(".stop") !== null;
  const online = triaged.filter(FILTERS.Online).length;
  const troubled = triaged.filter(FILTERS["Needs attention"]).length;
  const mayReset = permissionsOf(hub.session).reset && triaged.some(({ robot }) => robot.drive?.latch);

  return (
    <>
      <div className="desk-tools">
        <p className="desk-count">
          {live && <strong>{`${online} of ${robots.size} online`}</strong>}
          {live && troubled > 0 && (
            <Badge tone="warn">{`${troubled} need${troubled === 1 ? "s" : ""} attention`}</Badge>
          )}
          {!live && (
            <Badge tone={list.state === "connecting" ? "quiet" : "danger"}>{describeWait(list)}</Badge>
          )}
        </p>
        <button type="button" className={held ? "primary" : "absent"} onClick={sortNow}>
          Sort
        </button>
        <button type="button" className={mayReset ? "" : "absent"} onClick={hub.fleet.reset}>
          Reset all
        </button>
        <input
          type="search"
          aria-label="Find a robot"
          placeholder="Find a robot"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
        <select
          aria-label="Show"
          value={filter}
          onChange={(event) => setFilter(event.target.value as Filter)}
        >
          {Object.keys(FILTERS).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </div>
      <ul
        className="desk-rows"
        ref={rows}
        onPointerDownCapture={(event) => {
          const meant = event.button === 0 && isStop(event) && displaced(event);
          if (meant) stop(meant);
        }}
        onClickCapture={(event) => {
          if (event.detail === 0 || !displaced(event)) return;
          event.preventDefault();
          event.stopPropagation();
        }}
      >
        {order.map((id, index) => (
          <RobotRow
            key={id}
            hub={hub}
            id={id}
            robot={robots.get(id)}
            live={live}
            atTop={index < TOP_ROWS}
            helpReason={helpReasons.get(id)}
            lastStop={stops.get(id)}
            onStop={stop}
          />
        ))}
        {live && order.length === 0 && (
          <li className="note">
            {robots.size > 0
              ? "No robot matches."
              : "No robot is online. One shows here as soon as it connects."}
          </li>
        )}
      </ul>
      {"reason" in list && (
        <p className="problem" role="alert">
          {sentence(list.reason)} The robots' state is unknown.
          {list.state === "stale" && " This page keeps trying."}
        </p>
      )}
      {live && list.incomplete && (
        <p className="problem">
          The hub cannot read its list of robots, so some may be missing or wrongly shown as offline.
        </p>
      )}
    </>
  );
}

function describeWait(list: FleetList): string {
  if (list.state === "connecting") return "Asking the hub";
  return list.state === "stale" && list.since
    ? `No news since ${list.since.toLocaleTimeString()}`
    : "No list";
}

/** The newest Stop that was pressed on each robot's row. One that was not confirmed stays. */
function useStops({ fleet }: Hub): [ReadonlyMap<string, FleetReport>, (robot: string) => void] {
  const [stops, setStops] = useState<ReadonlyMap<string, FleetReport>>(new Map());
  const stop = useCallback(
    async (robot: string) => {
      const answer = fleet.stopOne(robot);
      const asked: FleetReport = { action: "stop", askedAt: new Date(), state: "asked" };
      setStops((all) => new Map(all).set(robot, asked));
      const outcome = await answer;
      setStops((all) => (all.get(robot) === asked ? new Map(all).set(robot, outcome) : all));
      if (outcome.state !== "answered" || !outcome.results[0]?.confirmed) return;
      setTimeout(
        () => setStops((all) => new Map([...all].filter(([, each]) => each !== outcome))),
        CONFIRMED_SHOWN_MS,
      );
    },
    [fleet],
  );
  return [stops, stop];
}
