import { type RefObject, useEffect, useState } from "react";

/** Whether the element is within the list of rows as it is scrolled, or within `marginPx` of that. */
export function useInView(element: RefObject<HTMLElement | null>, marginPx = 0, atFirst = false): boolean {
  const [inView, setInView] = useState(atFirst);
  useEffect(() => {
    if (!element.current) return undefined;
    const observer = new IntersectionObserver(
      (entries) => setInView(entries.at(-1)?.isIntersecting ?? false),
      {
        root: element.current.closest(".desk-rows"),
        rootMargin: `${marginPx}px`,
      },
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [element, marginPx]);
  return inView;
}
