import { useEffect, useState } from "react";

interface HubInfo {
  /** The fingerprint of the hub's own authority, if this page's certificate comes from it. */
  authority?: string;
  /** What to call the hub's OpenID Connect provider, if it has one. */
  singleSignOn?: string;
}

/** What a hub tells before sign-in. It is empty until the hub answers. */
export function useHubInfo(url: string): HubInfo {
  const [info, setInfo] = useState<HubInfo>({});
  useEffect(() => {
    fetch(`${url.replace(/\/$/, "")}/api/info`)
      .then((answer) => answer.json())
      .then(setInfo, () => {});
  }, [url]);
  return info;
}
