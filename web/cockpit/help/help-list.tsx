import "./help.css";
import { useState } from "react";
import { type HelpRequest, type Hub, permissionsOf, Role } from "../../sdk/index.ts";
import { Badge } from "../common/badge.tsx";
import { robotLink } from "../entry/session.ts";
import { notificationPermission } from "./notifications.ts";
import { type HelpActions, useHelpActions, useHelpQueue } from "./queue.ts";

/** The desk's tab: every open request, oldest first, so that a new one moves no row. */
export function HelpList({ hub, hubSilent }: { hub: Hub; hubSilent: boolean }) {
  const { requests, state: queueState } = useHelpQueue(hub);
  // The list of robots notices a silent hub several seconds before the queue does.
  const state = hubSilent ? "stale" : queueState;
  const actions = useHelpActions(hub);
  const [permission, setPermission] = useState(notificationPermission);
  return (
    <>
      <ul className="help-list" aria-label="Help requests">
        {requests.map((request) => (
          <HelpRow key={request.id} hub={hub} request={request} actions={actions} />
        ))}
        {requests.length === 0 && state === "live" && <li className="note">No robot needs help.</li>}
      </ul>
      {state === "stale" && (
        <p className="problem">The hub does not answer, so this queue may be out of date.</p>
      )}
      {actions.problem && (
        <p className="problem" role="alert">
          {actions.problem}
        </p>
      )}
      {permission === "default" && (
        <button
          type="button"
          className="help-notify"
          onClick={() => Notification.requestPermission().then(setPermission)}
        >
          Notify me in the background
        </button>
      )}
    </>
  );
}

/** The second press of a double click resolves nothing, since the next row may have moved under it. */
function HelpRow({ hub, request, actions }: { hub: Hub; request: HelpRequest; actions: HelpActions }) {
  const { robot, cause, reason, state, operator, mine, openedAt } = request;
  const waiting = state === "waiting";
  const mayAct = permissionsOf(hub.session).drive && (waiting || mine || hub.session.role === Role.ADMIN);
  const isToday = openedAt.toDateString() === new Date().toDateString();
  const since = openedAt.toLocaleString([], {
    timeStyle: "short",
    dateStyle: isToday ? undefined : "medium",
  });
  return (
    <li className="help-row">
      <div>
        <a href={robotLink(robot)}>{robot}</a>
        <p>{reason}</p>
        <Badge tone={waiting ? "danger" : "accent"}>
          {waiting ? `Waiting since ${since}` : `${mine ? "You are" : `${operator} is`} on it`}
        </Badge>
      </div>
      {mayAct && (
        <>
          {/* A robot may drive on once its own request is resolved, so that takes a claim first. */}
          {!(waiting && cause === "asked") && (
            <button
              type="button"
              disabled={actions.busy}
              onClick={({ detail }) => detail <= 1 && actions.resolve(request)}
            >
              Resolve
            </button>
          )}
          <button
            type="button"
            className={waiting ? "primary" : ""}
            disabled={actions.busy}
            onClick={() => (waiting ? actions.claim : actions.release)(request)}
          >
            {waiting ? "Claim" : "Give back"}
          </button>
        </>
      )}
    </li>
  );
}
