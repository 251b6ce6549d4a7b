import { type SubmitEvent, useState } from "react";
import { type Hub, signIn, typedReasonOf } from "../../sdk/index.ts";
import { explain } from "../common/format.ts";
import { Card } from "./card.tsx";
import { useHubInfo } from "./hub-info.ts";
import { load, save } from "./session.ts";
import { UnconfirmedSignOut } from "./sign-out.tsx";
import { leaveForProvider } from "./single-sign-on.ts";
import { TrustHub } from "./trust-hub.tsx";

interface SignInProps {
  url: string;
  /** From the page's address. */
  robot: string | undefined;
  /** Why the last session ended. */
  notice: string | undefined;
  onSignedIn(hub: Hub): void;
}

export function SignIn({ url, robot, notice, onSignedIn }: SignInProps) {
  const [withKey, setWithKey] = useState(false);
  const [askRobot, setAskRobot] = useState(robot !== undefined);
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState(notice);
  const info = useHubInfo(url);

  const submit = async (event: SubmitEvent<HTMLFormElement>): Promise<void> => {
    event.preventDefault();
    const entries = [...new FormData(event.currentTarget)];
    const fields = Object.fromEntries(entries.map(([name, value]) => [name, String(value).trim()]));
    setBusy(true);
    setProblem(undefined);
    try {
      const hub = await signIn({ url, ...fields });
      if (!withKey) save("localStorage", "name", fields.name);
      onSignedIn(hub);
    } catch (error) {
      if (typedReasonOf(error)?.reason === "robot_not_named") setAskRobot(true);
      setProblem(explain(error));
      setBusy(false);
    }
  };

  return (
    <Card title="Sign in">
      <UnconfirmedSignOut />
      <form onSubmit={submit} key={String(withKey)}>
        {withKey ? (
          <label>
            Key
            <input name="key" type="password" required ref={focus} />
          </label>
        ) : (
          <>
            <label>
              PIN
              <input
                name="pin"
                className="pin"
                inputMode="numeric"
                autoComplete="off"
                placeholder="000000"
                required
                ref={focus}
              />
            </label>
            <label>
              Your name
              <input
                name="name"
                autoComplete="nickname"
                placeholder="Shown to others with this robot"
                maxLength={64}
                defaultValue={load("localStorage", "name")}
              />
            </label>
            {askRobot && (
              <label>
                Robot
                <input name="robot" autoCapitalize="none" defaultValue={robot} />
              </label>
            )}
          </>
        )}
        {problem && (
          <p className="problem" role="alert">
            {problem}
          </p>
        )}
        <button type="submit" className="primary" disabled={busy}>
          Connect
        </button>
      </form>
      {info.singleSignOn && (
        <button
          type="button"
          className="provider"
          onClick={() => {
            setProblem(undefined);
            leaveForProvider(url).catch((error: unknown) => setProblem(explain(error)));
          }}
        >
          Sign in with {info.singleSignOn}
        </button>
      )}
      <p className="aside">
        {withKey
          ? "Keys come from whoever runs this hub."
          : "A robot with its own hub prints its PIN when it starts. On a shared hub, use a key."}{" "}
        <button type="button" className="link" onClick={() => setWithKey(!withKey)}>
          {withKey ? "Use a PIN" : "Use a key"}
        </button>
      </p>
      <TrustHub url={url} fingerprint={info.authority} />
    </Card>
  );
}

function focus(input: HTMLInputElement | null): void {
  input?.focus();
}
