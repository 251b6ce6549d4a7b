import { type ComponentProps, useEffect, useEffectEvent } from "react";
import type { Audio } from "../../sdk/index.ts";

const FIELDS = "textarea, select, input:not([type=range], [type=checkbox], [type=radio], [type=button])";

/** Talks while the button is held by a pointer or by Enter, or T is held. Space stays the robot's stop. */
export function useTalkButton({ talk }: Audio, onPress: () => void): ComponentProps<"button"> {
  const press = (): void => {
    onPress();
    talk(true);
  };
  const release = (): void => talk(false);
  const onKey = useEffectEvent((event: KeyboardEvent): void => {
    const target = event.target as Partial<Element>;
    // macOS sends no keyup while Command is down.
    if (event.metaKey) return release();
    if (event.code !== "KeyT" && !(event.key === "Enter" && target.matches?.("[data-talk]"))) return;
    if (event.type === "keyup") release();
    else if (!event.repeat && !event.ctrlKey && !event.altKey && !target.matches?.(FIELDS)) press();
  });

  useEffect(() => {
    const life = new AbortController();
    const listening = { signal: life.signal, capture: true };
    addEventListener("keydown", (event) => onKey(event), listening);
    addEventListener("keyup", (event) => onKey(event), listening);
    // A menu swallows the release. A long touch on the button opens none.
    addEventListener("contextmenu", (event) => event.defaultPrevented || talk(false), {
      signal: life.signal,
    });
    return () => {
      life.abort();
      talk(false);
    };
  }, [talk]);

  return {
    onPointerDown(event) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      press();
    },
    onPointerUp: release,
    onLostPointerCapture: release,
    onBlur: release,
    onContextMenu: (event) => event.preventDefault(),
  };
}
