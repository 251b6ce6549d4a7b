import "./admin.css";
import { useState } from "react";
import type { Hub } from "../../sdk/index.ts";
import { Audit } from "./audit.tsx";
import { Invites } from "./invites.tsx";
import { Keys } from "./keys.tsx";
import { Sessions } from "./sessions.tsx";

const PARTS = { Sessions, Keys, Invites, "Audit log": Audit };
type PartName = keyof typeof PARTS;

/** The admin's page: who may use the hub, who does, and what they did. */
export function Admin({ hub }: { hub: Hub }) {
  const [shown, setShown] = useState<PartName>("Sessions");
  const Part = PARTS[shown];
  return (
    <div className="admin">
      <nav aria-label="People">
        {(Object.keys(PARTS) as PartName[]).map((name) => (
          <button
            key={name}
            type="button"
            className="quiet-button"
            aria-pressed={name === shown}
            onClick={() => setShown(name)}
          >
            {name}
          </button>
        ))}
      </nav>
      <Part hub={hub} />
    </div>
  );
}
