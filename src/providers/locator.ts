import type { ProviderSource } from "../addresses/provider.js";

export type Protocol = 5 | 6;

export const isProtocol = (version: unknown): version is Protocol => version === 5 || version === 6;

export type ProviderBinary = Readonly<{
  kind: "executable";
  /** The spelling under which it is installed. */
  source: ProviderSource;
  path: string;
  version?: string;
  /** Changes whenever the binary does, and costs at most a `stat`. Without one the schema is not kept on disk. */
  cacheKey?: string;
  /** Checks the checksum, and throws a `DiagnosticError` on a mismatch. It is awaited before the first run. */
  verify(): Promise<void>;
}>;

/** A provider that is already running, from `TF_REATTACH_PROVIDERS`. */
export type AttachedProvider = Readonly<{
  kind: "attached";
  source: ProviderSource;
  protocol: Protocol;
  network: "unix" | "tcp";
  /** A socket's path, or `host:port`. */
  address: string;
}>;

export type ProviderLocation = ProviderBinary | AttachedProvider;

/**
 * Finds a provider other than the built-in one, or throws a `DiagnosticError` that says why it cannot be used.
 * Only a success is remembered, so a provider that is installed later is found.
 */
export type ProviderLocator = (source: ProviderSource) => ProviderLocation;
