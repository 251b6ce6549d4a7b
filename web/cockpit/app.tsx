import { lazy, Suspense, useCallback, useEffect, useState } from "react";
import type { Hub } from "../sdk/index.ts";
import { explain } from "./common/format.ts";
import { Desk } from "./desk/desk.tsx";
import { resume, saveToken, useAddressField, useNamedRobot } from "./entry/session.ts";
import { SignIn } from "./entry/sign-in.tsx";
import { returnFromProvider } from "./entry/single-sign-on.ts";
import { Visit } from "./entry/visit.tsx";

const IncidentsPage = lazy(() => import("./incidents/page.tsx"));

type Stage = { at: "resuming" } | { at: "sign-in"; notice?: string } | { at: "hub"; hub: Hub };

/** Sign-in, then the desk if there is a choice, then one robot. */
export function App({ url }: { url: string }) {
  const [stage, setStage] = useState<Stage>({ at: "resuming" });
  const named = useNamedRobot();
  const incident = useAddressField("incident");
  const tab = useAddressField("tab");

  useEffect(() => {
    (returnFromProvider(url) ?? resume(url)).then(
      (hub) => {
        if (hub) saveToken(url, hub.token);
        setStage(hub ? { at: "hub", hub } : { at: "sign-in" });
      },
      (error: unknown) => setStage({ at: "sign-in", notice: explain(error) }),
    );
  }, [url]);
  const onSignedOut = useCallback(
    (notice?: string) => {
      saveToken(url, undefined);
      setStage({ at: "sign-in", notice });
    },
    [url],
  );
  const onSignedIn = (hub: Hub): void => {
    saveToken(url, hub.token);
    setStage({ at: "hub", hub });
  };

  if (stage.at === "resuming") return null;
  if (stage.at === "sign-in") {
    return <SignIn url={url} robot={named || undefined} notice={stage.notice} onSignedIn={onSignedIn} />;
  }
  const { hub } = stage;
  const { robots } = hub.session;
  const id = named || (robots.length === 1 && tab === undefined ? robots[0] : undefined);
  if (id && incident !== undefined)
    return (
      <Suspense>
        <IncidentsPage key={id} hub={hub} robot={id} incident={incident} onSignedOut={onSignedOut} />
      </Suspense>
    );
  if (id) return <Visit key={id} hub={hub} id={id} onSignedOut={onSignedOut} />;
  return (
    <Desk
      hub={hub}
      firstTab={tab}
      skipIfOne={named === undefined && tab === undefined}
      onSignedOut={onSignedOut}
    />
  );
}
