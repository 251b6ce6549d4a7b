import { type SubmitEvent, useState } from "react";
import { type Hub, type Key, Role } from "../../sdk/index.ts";
import { fieldsOf, useList, useRequest } from "./hooks.ts";
import { Confirmed, Problem, Rows, Secret } from "./parts.tsx";
import { ROLE_NAMES, rights, when } from "./words.ts";

const HOUR_MS = 3600_000;

export function Keys({ hub }: { hub: Hub }) {
  const { value: keys, error, reload } = useList(hub.admin.keys);
  const rows = keys?.map((key) => {
    const own = key.id === hub.session.origin.value;
    return {
      id: key.id,
      title: own ? `${key.name} (yours)` : key.name,
      detail: rights(key) + expiry(key),
      actions: (
        <Confirmed question={removalWarning(key, own)} act={() => hub.admin.removeKey(key.name).then(reload)}>
          Remove
        </Confirmed>
      ),
    };
  });
  return (
    <>
      <NewKey hub={hub} onMade={reload} />
      <Rows title="Keys" rows={rows} error={error} empty="There are no keys for your robots." />
    </>
  );
}

function removalWarning({ staysInFile }: Key, own: boolean): string {
  const who = own
    ? "You signed in with this key. Removing it signs you out."
    : "Whoever uses this key is cut off at once.";
  return staysInFile
    ? `${who} It stays in the hub's auth.yaml, and could work again if Valkey's data were lost, so take it out of that file too.`
    : `${who} This cannot be undone.`;
}

function expiry({ expireTime, expired }: Key): string {
  return expireTime ? ` · ${expired ? "expired" : "expires"} ${when(expireTime)}` : "";
}

function NewKey({ hub, onMade }: { hub: Hub; onMade(): void }) {
  const { robots, maxSpeed } = hub.session;
  const { busy, problem, run } = useRequest();
  const [made, setMade] = useState<{ name: string; secret: string }>();
  const [role, setRole] = useState<Role>(Role.DRIVER);
  const drives = role === Role.DRIVER || role === Role.ADMIN;
  const allRobots = role === Role.ROBOT ? "The key's name" : "All";

  const submit = (event: SubmitEvent<HTMLFormElement>): Promise<void> => {
    const field = fieldsOf(event);
    const list = (name: string): string[] => field(name).match(/[^,\s]+/g) ?? [];
    const name = field("name");
    return run(async () => {
      const { secret } = await hub.admin.createKey({
        name,
        role,
        robots: list("robots"),
        scopes: list("scopes"),
        maxSpeed: field("speed") ? Number(field("speed")) : undefined,
        lifetimeMs: field("hours") ? Number(field("hours")) * HOUR_MS : undefined,
      });
      setMade({ name, secret });
      onMade();
    });
  };

  return (
    <section aria-label="New key">
      <h2>New key</h2>
      <form className="fields" onSubmit={submit}>
        <label>
          Name
          <input name="name" required maxLength={64} autoComplete="off" />
        </label>
        <label>
          Role
          <select value={role} onChange={(event) => setRole(Number(event.target.value) as Role)}>
            {Object.entries(ROLE_NAMES).map(([value, name]) => (
              <option key={value} value={value}>
                {name}
              </option>
            ))}
          </select>
        </label>
        <label>
          Robots
          <input
            name="robots"
            autoCapitalize="none"
            required={robots.length > 0}
            placeholder={robots.length > 0 ? undefined : allRobots}
            defaultValue={robots.join(", ")}
          />
        </label>
        <label>
          Scopes, such as reset
          <input name="scopes" autoCapitalize="none" placeholder="None" />
        </label>
        <label>
          Top speed, m/s
          <input
            name="speed"
            type="number"
            min={0}
            max={maxSpeed}
            step="any"
            disabled={!drives}
            placeholder="No limit"
            defaultValue={maxSpeed}
          />
        </label>
        <label>
          Expires in, hours
          <input name="hours" type="number" min={0} step="any" placeholder="Never" />
        </label>
        <button type="submit" className="primary" disabled={busy}>
          Make key
        </button>
      </form>
      <Problem>{problem}</Problem>
      {made && (
        <Secret label="The new key" text={made.secret}>
          {`Copy the key “${made.name}” now. The hub cannot show it again.`}
        </Secret>
      )}
    </section>
  );
}
