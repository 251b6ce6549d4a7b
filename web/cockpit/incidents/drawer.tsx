import { useState } from "react";
import { type Hub, type IncidentsOffer, permissionsOf } from "../../sdk/index.ts";
import { explain } from "../common/format.ts";
import { useRobot, useValue } from "../common/hooks.ts";
import { IncidentList, NotRecording } from "./list.tsx";
import { useIncidentList } from "./use-list.ts";
import { span } from "./words.ts";

export default function IncidentsDrawer({ hub }: { hub: Hub }) {
  const { id, manifest, session } = useRobot();
  const offer = useValue(manifest).incidents;
  const may = permissionsOf(session);
  return (
    <div className="incidents">
      {!offer && <NotRecording />}
      {offer && may.drive && <MarkForm hub={hub} robot={id} offer={offer} />}
      {offer && may.incidents && <LiveList hub={hub} robot={id} />}
      {offer && !may.incidents && (
        <p className="note">
          To see and download incidents, your key needs the scope <code>incidents</code>.
        </p>
      )}
    </div>
  );
}

function LiveList({ hub, robot }: { hub: Hub; robot: string }) {
  return <IncidentList hub={hub} robot={robot} listing={useIncidentList(hub, robot)} />;
}

function MarkForm({ hub, robot, offer }: { hub: Hub; robot: string; offer: IncidentsOffer }) {
  const [outcome, setOutcome] = useState<{ text: string; failed: boolean }>();
  const [busy, setBusy] = useState(false);
  const mark = async (form: HTMLFormElement): Promise<void> => {
    setBusy(true);
    setOutcome({ text: "Asking the robot.", failed: false });
    try {
      const { problem } = await hub.incidents(robot).mark(String(new FormData(form).get("note")));
      form.reset();
      setOutcome({
        text: problem || `Marked at ${new Date().toLocaleTimeString()}.`,
        failed: problem !== "",
      });
    } catch (error) {
      setOutcome({ text: explain(error), failed: true });
    }
    setBusy(false);
  };
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        void mark(event.currentTarget);
      }}
    >
      <input name="note" aria-label="What happened" placeholder="What happened" maxLength={300} />
      <button type="submit" className="primary" disabled={busy}>
        Keep this
      </button>
      <p className={outcome?.failed ? "problem" : "aside"} role="status">
        {outcome?.text ?? `Keeps the last ${span(offer.beforeS)} and the next ${span(offer.afterS)}.`}
      </p>
    </form>
  );
}
