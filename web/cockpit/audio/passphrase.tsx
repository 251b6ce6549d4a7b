import "./audio.css";
import { LockKeyhole } from "lucide-react";
import { sentence } from "../common/format.ts";
import { useRobot, useValue } from "../common/hooks.ts";

/** Asks for the media passphrase, or says why this page cannot use one. It is never stored. */
export function Passphrase() {
  const { encryption } = useRobot();
  const { state, reason } = useValue(encryption.state);
  if (!reason) return null;
  return (
    <form
      className="passphrase"
      onSubmit={(event) => {
        event.preventDefault();
        encryption.unlock(String(new FormData(event.currentTarget).get("passphrase")));
      }}
    >
      <LockKeyhole />
      <p role="alert" data-state={state}>
        {sentence(reason)}
      </p>
      {state !== "unavailable" && (
        <>
          <input
            name="passphrase"
            type="password"
            aria-label="Media passphrase"
            placeholder="Media passphrase"
            autoComplete="current-password"
            required
          />
          <button type="submit" className="primary">
            Unlock
          </button>
        </>
      )}
    </form>
  );
}
