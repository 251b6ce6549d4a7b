import { type RefObject, useEffect, useRef, useState } from "react";

/** Rows keep their places for this long after the last sign of a hand on the page. */
const HOLD_MS = 5000;
const CHECK_MS = 250;
/** A press this soon after a sort was aimed at the row that was there before. */
const AIM_MS = 800;
const ACTIVITY = ["pointermove", "pointerdown", "pointerup", "touchmove", "wheel", "keydown"];

export interface HeldOrder {
  order: string[];
  /** The order is not the wanted one. */
  held: boolean;
  sortNow(): void;
  /** The robot whose row was at this height a moment ago, if the rows have just moved by themselves. */
  formerRowAt(clientY: number): string | undefined;
}

/**
 * Follows the wanted order only while nobody is using the page, and at once when `query` changes. Meanwhile new rows
 * go at the end, and no row leaves. Each child of `list` names its robot in `data-robot`.
 */
export function useHeldOrder(
  wanted: string[],
  query: string,
  list: RefObject<HTMLElement | null>,
): HeldOrder {
  const [sorted, setSorted] = useState({ query, order: wanted });
  const placed = new Set(sorted.order);
  const added = wanted.filter((id) => !placed.has(id));
  if (sorted.query !== query) setSorted({ query, order: wanted });
  else if (added.length > 0) setSorted({ query, order: [...sorted.order, ...added] });
  const { order } = sorted;
  const held = order.length !== wanted.length || order.some((id, index) => id !== wanted[index]);

  const activeMs = useRef(Number.NEGATIVE_INFINITY);
  const former = useRef({ atMs: Number.NEGATIVE_INFINITY, rows: [] as { id?: string; box: DOMRect }[] });
  useEffect(() => {
    const note = (): void => {
      activeMs.current = performance.now();
    };
    const life = new AbortController();
    for (const name of ACTIVITY)
      addEventListener(name, note, { signal: life.signal, capture: true, passive: true });
    return () => life.abort();
  }, []);

  useEffect(() => {
    if (!held) return undefined;
    const sortIfIdle = (): void => {
      const element = list.current;
      if (!element || performance.now() - activeMs.current < HOLD_MS || isAimedAt(element)) return;
      const rows = [...element.children].map((row) => ({
        id: (row as HTMLElement).dataset.robot,
        box: row.getBoundingClientRect(),
      }));
      former.current = { atMs: performance.now(), rows };
      setSorted({ query, order: wanted });
    };
    sortIfIdle();
    const timer = setInterval(sortIfIdle, CHECK_MS);
    return () => clearInterval(timer);
  }, [held, wanted, query, list]);

  return {
    order,
    held,
    sortNow: () => setSorted({ query, order: wanted }),
    formerRowAt(clientY) {
      const { atMs, rows } = former.current;
      if (performance.now() - atMs > AIM_MS) return undefined;
      return rows.find(({ box }) => box.top <= clientY && clientY <= box.bottom)?.id;
    },
  };
}

/** A finger is down on the list, or a mouse rests on one of its buttons. After a tap, a touch screen's `:hover` stays. */
function isAimedAt(list: HTMLElement): boolean {
  const hovers = matchMedia("(hover: hover)").matches;
  return list.querySelector(hovers ? ":active, button:hover" : ":active") !== null;
}
