import { useEffect, useState } from "react";
import { useRobot } from "../../common/hooks.ts";

/**
 * The robot's rear camera, from when this page asks to reverse until it asks to go forward or gives up control.
 * Only the panel that shows the main view swaps, since the robot judges that one.
 */
export function useRearCamera(showing: string | undefined): [rear: string | undefined, end: () => void] {
  const { drive, manifest, media } = useRobot();
  const [rear, setRear] = useState<string>();
  useEffect(() => {
    const update = (): void => {
      const { vx } = drive.commanded.get();
      if (vx > 0 || drive.control.get().state !== "driving") setRear(undefined);
      else if (vx < 0 && media.shown()?.camera === showing)
        setRear(manifest.get().drive?.rearCamera || undefined);
    };
    const unsubscribes = [drive.commanded, drive.control].map((value) => value.subscribe(update));
    return () => {
      for (const unsubscribe of unsubscribes) unsubscribe();
    };
  }, [drive, manifest, media, showing]);
  return [rear, () => setRear(undefined)];
}
