import type { ProviderSource } from "../addresses/provider.js";

/** `present` was installed already, and `mirror` came from a directory. */
export type ProviderProvenance = "present" | "cache" | "download" | "mirror";

export type InstallEvent =
  | Readonly<{ type: "install-phase"; phase: "modules" | "backend" | "providers" }>
  | Readonly<{ type: "install-module"; key: string; source: string; version?: string; dir: string }>
  | Readonly<{ type: "install-provider-start"; source: ProviderSource; version: string }>
  /** At most once a second for each provider. Sizes are in bytes. */
  | Readonly<{ type: "install-download"; source: ProviderSource; received: number; total?: number }>
  | Readonly<{
      type: "install-provider";
      source: ProviderSource;
      version: string;
      origin: ProviderProvenance;
      /** The id of the key that signed the release. */
      signedBy?: string;
    }>
  /** A package was fetched and checked for `providers lock` or `providers mirror`. */
  | Readonly<{ type: "install-package"; source: ProviderSource; version: string; platform: string; signedBy?: string }>
  | Readonly<{ type: "install-lock-file"; created: boolean }>;
