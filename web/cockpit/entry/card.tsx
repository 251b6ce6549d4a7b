import "./entry.css";
import type { ReactNode } from "react";
import logo from "../logo.svg";

export function Logo() {
  return <img className="logo" src={logo} alt="" />;
}

/** A page with one thing to say, before the cockpit. */
export function Card({ title, children }: { title: string; children: ReactNode }) {
  return (
    <main className="entry">
      <div className="card">
        <p className="brand">
          <Logo /> Reins
        </p>
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}
