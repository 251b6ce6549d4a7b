/** The options of a hub's public port. */
export interface SiteOptions {
  /** A folder of pages to serve in place of the cockpit. */
  serveDir?: string;
  /** The street map's tiles: a PMTiles file or address, or an address with {z}, {x} and {y}. Without it the map is a grid. */
  mapTiles?: string;
  /** The credit for those tiles, as text. */
  mapAttribution?: string;
  /** Other sites whose pages may call the hub, such as "https://ops.example.com". */
  allowOrigin?: string[];
  /** The addresses that other machines dial, where they are not this machine's own. The certificate names them. */
  publicUrl?: string[];
  /** Serves plain HTTP to everyone, and makes no certificate authority. */
  plainHttp?: boolean;
  /** PEM files, in place of the hub's own certificate. They are read again when they change. */
  tlsCert?: string;
  tlsKey?: string;
  /** The addresses and ranges of reverse proxies whose X-Forwarded-For is believed. */
  trustProxy?: string[];
  /** A sub-path, such as "/robots", that a reverse proxy passes on without removing it. */
  basePath?: string;
}
