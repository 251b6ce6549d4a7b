/** What a key or a group of the auth file gives. */
import { z } from "zod";
import { robotIdProblem } from "../../../protocol/rpc/headers.ts";

const robotId = z.string().superRefine((id, context) => {
  const problem = robotIdProblem(id);
  if (problem) context.addIssue(problem);
});

const SPEED = "expected a speed above 0, in m/s";

export const GRANT_FIELDS = {
  robots: z.array(robotId).min(1, "name a robot, or leave `robots` out to mean all of them").optional(),
  scopes: z.array(z.string().min(1).max(64)).max(64).optional(),
  // The auth file's reader gives every value as text.
  max_speed: z.coerce.number(SPEED).positive(SPEED).optional(),
};
