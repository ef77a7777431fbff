import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ProviderSource } from "../../addresses/provider.js";
import { fail } from "../../base/diagnostic.js";
import { describeUrl, parseUrl } from "../../base/http/url.js";
import { namesIn } from "../../config/files.js";
import { entriesField, fieldOf, textsField } from "../../config/json.js";
import { packageDir, packedPath, programName } from "../layout.js";
import { linkIn, type Services } from "../services.js";
import type { PackageOrigin, ProviderPackage } from "./package.js";

/** A directory of providers, packed or unpacked. */
export class FilesystemMirror implements PackageOrigin {
  constructor(private readonly root: string) {}

  describe(): string {
    return this.root;
  }

  /** On any platform, so that a missing platform is reported as that. */
  held(source: ProviderSource): string[] {
    const prefix = `${programName(source)}_`;
    return namesIn(join(this.root, source)).flatMap((name) => {
      const version = name.startsWith(prefix) && name.endsWith(".zip") ? name.slice(prefix.length).split("_")[0] : name;
      return version && /^\d+\.\d+\.\d+/.test(version) && !version.endsWith(".json") ? [version] : [];
    });
  }

  versions(source: ProviderSource): Promise<string[]> {
    return Promise.resolve(this.held(source));
  }

  find(source: ProviderSource, version: string, platform: string): Promise<ProviderPackage | undefined> {
    const candidates = [
      { kind: "directory", path: packageDir(this.root, source, version, platform) },
      { kind: "archive", path: packedPath(this.root, source, version, platform) },
    ] as const;
    return Promise.resolve(candidates.find(({ path }) => existsSync(path)));
  }
}

/** The provider network mirror protocol. */
export class NetworkMirror implements PackageOrigin {
  private readonly base: URL;

  constructor(
    location: string,
    private readonly services: Services,
    private readonly retries: number | undefined,
  ) {
    const base = parseUrl(location.replace(/\/?$/, "/"));
    if (base?.protocol !== "https:")
      fail("invalid-cli-config", "Invalid CLI configuration", "The url of a network_mirror must be an https: URL.");
    this.base = base;
  }

  describe(): string {
    return describeUrl(this.base);
  }

  async versions(source: ProviderSource): Promise<string[]> {
    const answer = await this.services.getJson(new URL(`./${source}/index.json`, this.base), this.base.host);
    return entriesField(answer?.data, "versions").map(([version]) => version);
  }

  async find(source: ProviderSource, version: string, platform: string): Promise<ProviderPackage | undefined> {
    const answer = await this.services.getJson(new URL(`./${source}/${version}.json`, this.base), this.base.host);
    const archive = fieldOf(answer?.data, "archives", platform);
    if (!answer || !archive) return undefined;
    const url = linkIn(archive, "url", answer.url);
    const authorization = url.origin === this.base.origin ? await this.services.authorization(url.host) : undefined;
    const expected = textsField(archive, "hashes").filter((hash) => /^(?:h1|zh):/.test(hash));
    return { kind: "download", url, authorization, retries: this.retries, expected, vouched: [] };
  }
}
