import "./help.css";
import { useState } from "react";
import { type HelpRequest, type Hub, MAX_HELP_TEXT } from "../../sdk/index.ts";
import { useHelpActions, useHelpQueue } from "./queue.ts";

/** The request that this session has claimed on the open robot, which may be offline. With several, the oldest. */
export function ClaimedRequest({ hub, robot }: { hub: Hub; robot: string }) {
  const request = useHelpQueue(hub).requests.find((each) => each.mine && each.robot === robot);
  return request ? <ResolveForm key={request.id} hub={hub} request={request} /> : null;
}

function ResolveForm({ hub, request }: { hub: Hub; request: HelpRequest }) {
  const { resolve, release, busy, problem } = useHelpActions(hub);
  const [note, setNote] = useState("");
  return (
    <form
      className="help-claimed"
      aria-label="Your help request"
      onSubmit={(event) => {
        event.preventDefault();
        resolve(request, note);
      }}
    >
      <p title={request.reason}>
        <strong>You are helping:</strong> {request.reason}
      </p>
      <input
        aria-label="What you did"
        placeholder="What you did"
        maxLength={MAX_HELP_TEXT}
        value={note}
        onChange={(event) => setNote(event.target.value)}
      />
      <button type="submit" className="primary" disabled={busy}>
        Resolve
      </button>
      <button type="button" disabled={busy} onClick={() => release(request)}>
        Give back
      </button>
      {problem && (
        <p className="problem" role="alert">
          {problem}
        </p>
      )}
    </form>
  );
}
