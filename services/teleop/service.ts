// SKELETON: to be replaced by its owner.
import type { Service } from "../../lib/hub/service.ts";

export const teleopService: Service<"teleop"> = () => ({}) as never;
