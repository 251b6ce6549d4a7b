import { useEffect, useState } from "react";
import type { AuditEntry, Hub } from "../../sdk/index.ts";
import { explain } from "../common/format.ts";
import { fieldsOf } from "./hooks.ts";
import { Problem } from "./parts.tsx";
import { dateOf } from "./words.ts";

/** A search reads on by itself until it has this many entries, or has asked for this many pages. */
const ENOUGH_ENTRIES = 20;
const MAX_PAGES = 20;

interface Query {
  search: string;
  /** The entries that are shown already, and the token of the page after them. */
  earlier: AuditEntry[];
  pageToken: string;
}

export function Audit({ hub }: { hub: Hub }) {
  const [query, setQuery] = useState<Query>({ search: "", earlier: [], pageToken: "" });
  const [answer, setAnswer] = useState<{
    to: Query;
    entries: AuditEntry[];
    next: string;
    problem?: string;
  }>();

  useEffect(() => {
    let wanted = true;
    const read = async (): Promise<void> => {
      const found: AuditEntry[] = [];
      let next = query.pageToken;
      let problem: string | undefined;
      try {
        for (let pages = 0; wanted && pages < MAX_PAGES && found.length < ENOUGH_ENTRIES; pages++) {
          const page = await hub.admin.audit({ search: query.search, pageToken: next });
          found.push(...page.entries);
          next = page.nextPageToken;
          if (!next) break;
        }
      } catch (error) {
        problem = explain(error);
      }
      if (wanted) setAnswer({ to: query, entries: [...query.earlier, ...found], next, problem });
    };
    read();
    return () => {
      wanted = false;
    };
  }, [hub, query]);

  const current = answer?.to === query ? answer : undefined;
  const entries = current?.entries ?? query.earlier;
  return (
    <section aria-label="Audit log">
      <form
        className="row"
        onSubmit={(event) => setQuery({ search: fieldsOf(event)("search"), earlier: [], pageToken: "" })}
      >
        <input
          name="search"
          type="search"
          aria-label="Search the audit log"
          placeholder="A name, robot or event"
        />
        <button type="submit">Show newest</button>
      </form>
      <ul className="audit">
        {entries.map(({ time, event, facts = {} }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: entries have no id, and are only appended.
          <li key={index}>
            <time className="aside">{dateOf(time).toLocaleString()}</time>
            <strong>{event}</strong>
            <dl>
              {Object.entries(facts).map(([name, value]) => (
                <div key={name}>
                  <dt>{name}</dt>
                  <dd>{visible(String(value))}</dd>
                </div>
              ))}
            </dl>
          </li>
        ))}
      </ul>
      <Problem>{current?.problem}</Problem>
      {!current && <p className="aside">Reading the log.</p>}
      {current && !current.problem && !current.next && (
        <p className="aside">
          {entries.length > 0 ? "The log has nothing older." : "The log has no such entry."}
        </p>
      )}
      {current?.next && (
        <button
          type="button"
          onClick={() => setQuery({ ...query, earlier: entries, pageToken: current.next })}
        >
          Older
        </button>
      )}
    </section>
  );
}

/** Callers choose some facts, and a control character could make one read as another. */
function visible(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}
