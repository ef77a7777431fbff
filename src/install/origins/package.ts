import type { ProviderSource } from "../../addresses/provider.js";

export type ProviderDownload = Readonly<{
  kind: "download";
  url: URL;
  authorization?: string;
  retries?: number;
  /** The package must have one of these checksums, if there are any. */
  expected: readonly string[];
  /** Checksums of the release on every platform, which the lock file takes on the registry's word. */
  vouched: readonly string[];
  signedBy?: string;
}>;

export type ProviderPackage = Readonly<{ kind: "directory" | "archive"; path: string }> | ProviderDownload;

/** A registry or a mirror. */
export interface PackageOrigin {
  /** For messages. */
  describe(source: ProviderSource): string;
  /** None when it does not know the provider. */
  versions(source: ProviderSource): Promise<readonly string[]>;
  /** Undefined when it has no package of that version for that platform. */
  find(source: ProviderSource, version: string, platform: string): Promise<ProviderPackage | undefined>;
}
