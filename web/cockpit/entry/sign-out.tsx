import { LogOut } from "lucide-react";
import { Code, ConnectError, type Hub } from "../../sdk/index.ts";

export function SignOut({ hub, onSignedOut }: { hub: Hub; onSignedOut(notice?: string): void }) {
  const signOut = (): void => {
    // The page forgets the session first, so that signing out works with the hub down.
    onSignedOut();
    hub.endSession().catch((error: unknown) => {
      if (ConnectError.from(error).code !== Code.Unauthenticated)
        console.warn("The hub was not told:", error);
    });
  };
  return (
    <button type="button" onClick={signOut}>
      <LogOut /> Sign out
    </button>
  );
}
