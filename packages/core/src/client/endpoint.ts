/** What a request needs to be trusted, and to trust the server. */
export interface Credentials {
  readonly headers: Readonly<Record<string, string | string[]>>;
  /** Certificates and keys are PEM text. Without `ca`, Node's roots apply. */
  readonly tls: {
    readonly ca?: string | undefined;
    readonly cert?: string | undefined;
    readonly key?: string | undefined;
    readonly servername?: string | undefined;
    readonly rejectUnauthorized?: boolean | undefined;
  };
  /** They are read again from then on, if that is sooner than in a minute. */
  readonly expiresAt?: Date | undefined;
}

/** Where a cluster is, and how to get in. */
export interface Endpoint {
  /** The API server's URL, which may have a path. */
  readonly server: string;
  readonly proxyUrl?: string | undefined;
  /** Chooses a proxy where there is no `proxyUrl`. Default: none, whatever the environment says. */
  readonly proxyFor?: ((url: URL) => string | undefined) | undefined;
  /** Default false. Credentials never follow a redirect to another host. */
  readonly followsRedirects?: boolean | undefined;
  /** Default false: lists are asked for with gzip. */
  readonly disableCompression?: boolean | undefined;
  /** Reads the credentials afresh. `rejected` says that the last ones got a 401. */
  credentials(rejected: boolean): Promise<Credentials>;
}
