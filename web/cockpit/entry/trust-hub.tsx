const STEPS = {
  "iPhone or iPad":
    "Download it in Safari. Open Settings, then Profile Downloaded, and install it. Then turn it on in General > About > Certificate Trust Settings.",
  Android: "In Settings, search for “CA certificate”, and choose the downloaded file.",
  Computer:
    "In the browser’s settings, search for “certificates”, and import the file as a trusted authority.",
};

/** Offers the hub's own certificate authority, if this page's certificate comes from one. */
export function TrustHub({ url, fingerprint }: { url: string; fingerprint: string | undefined }) {
  const base = url.replace(/\/$/, "");
  if (!fingerprint || location.protocol !== "https:") return null;

  return (
    <details className="trust-hub aside">
      <summary>Trust this hub, to end the browser’s warning</summary>
      <p>
        <a href={`${base}/authority.crt`}>Download its certificate</a>, and install it:
      </p>
      <dl>
        {Object.entries(STEPS).map(([device, steps]) => (
          <div key={device}>
            <dt>{device}</dt>
            <dd>{steps}</dd>
          </div>
        ))}
      </dl>
      <p>Check that your device shows the SHA-256 fingerprint that the hub printed when it started:</p>
      <code>{fingerprint.replaceAll(":", " ")}</code>
    </details>
  );
}
