import { Code, ConnectError } from "@connectrpc/connect";

export const MAX_TASK_LENGTH = 500;
const MAX_ID_LENGTH = 200;

/** Throws for a request that no robot takes. The hub and the robot both check. */
export function checkEpisodeRequest(request: { task: string } | { id: string }): void {
  if ("task" in request && (request.task.trim() === "" || request.task.length > MAX_TASK_LENGTH))
    throw new ConnectError(
      `an episode needs a task of 1 to ${MAX_TASK_LENGTH} characters`,
      Code.InvalidArgument,
    );
  if ("id" in request && request.id.length > MAX_ID_LENGTH)
    throw new ConnectError(`an episode's id has at most ${MAX_ID_LENGTH} characters`, Code.InvalidArgument);
}
