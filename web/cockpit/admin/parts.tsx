/** What the sections of the admin's page share. */
import { type ReactNode, useState } from "react";
import { explain } from "../common/format.ts";
import { useRequest } from "./hooks.ts";

const MAX_ROWS = 100;
/** More than this many get a search field. */
const FEW = 8;

export function Problem({ children }: { children: string | undefined }) {
  if (!children) return null;
  return (
    <p className="problem" role="alert">
      {children}
    </p>
  );
}

export interface Row {
  id: string;
  title: string;
  detail: string;
  actions?: ReactNode;
}

interface RowsProps {
  title: string;
  /** Undefined until the hub has answered. */
  rows: Row[] | undefined;
  error: unknown;
  empty: string;
}

export function Rows({ title, rows, error, empty }: RowsProps) {
  const [search, setSearch] = useState("");
  const wanted = search.trim().toLowerCase();
  const found = rows?.filter((row) => `${row.title} ${row.detail}`.toLowerCase().includes(wanted)) ?? [];
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {error !== undefined && <Problem>{`${explain(error)} This list may be out of date.`}</Problem>}
      {(search || (rows?.length ?? 0) > FEW) && (
        <input
          type="search"
          aria-label={`Search in ${title}`}
          placeholder="Search"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      )}
      {rows && found.length === 0 && <p className="aside">{wanted ? "Nothing matches." : empty}</p>}
      <ul>
        {found.slice(0, MAX_ROWS).map(({ id, title, detail, actions }) => (
          <li key={id}>
            <div>
              <strong>{title}</strong>
              <span className="aside">{detail}</span>
            </div>
            {actions}
          </li>
        ))}
      </ul>
      {found.length > MAX_ROWS && (
        <p className="aside">{found.length - MAX_ROWS} more: search to find one.</p>
      )}
    </section>
  );
}

interface ConfirmedProps {
  /** The button's words. */
  children: string;
  question: string;
  /** Fields that go with the question. */
  fields?: ReactNode;
  act(form: FormData): Promise<unknown>;
}

/** A row's button that asks first. Rows move as people come and go, so one click must never be enough. */
export function Confirmed({ children, question, fields, act }: ConfirmedProps) {
  const [asking, setAsking] = useState(false);
  const { busy, problem, run } = useRequest();
  const confirm = (form: FormData) => run(() => act(form).then(() => setAsking(false)));
  return (
    <>
      <button type="button" disabled={asking} onClick={() => setAsking(true)}>
        {children}
      </button>
      {asking && (
        <form
          className="confirm"
          onSubmit={(event) => {
            event.preventDefault();
            confirm(new FormData(event.currentTarget));
          }}
        >
          <p>{question}</p>
          {fields}
          <button type="submit" className="primary" disabled={busy}>
            Confirm
          </button>
          <button type="button" onClick={() => setAsking(false)}>
            Back
          </button>
          <Problem>{problem}</Problem>
        </form>
      )}
    </>
  );
}

/** Text that the hub gives only once. */
export function Secret({ label, text, children }: { label: string; text: string; children: string }) {
  const [copied, setCopied] = useState("");
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => setCopied(text),
      () => {},
    );
  return (
    <div className="note secret" role="status">
      <p>{children}</p>
      <output aria-label={label}>{text}</output>
      {/* A page on plain HTTP has no clipboard. One click selects the text there. */}
      {isSecureContext && (
        <button type="button" onClick={copy}>
          {copied === text ? "Copied" : "Copy"}
        </button>
      )}
    </div>
  );
}
