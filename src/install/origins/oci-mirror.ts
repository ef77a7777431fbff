import type { ProviderSource } from "../../addresses/provider.js";
import { getOrCreate } from "../../base/maps.js";
import { listField, textField } from "../../config/json.js";
import { parseVersion } from "../../config/sources/version.js";
import type { Installation } from "../installation.js";
import { IMAGE_INDEX, IMAGE_MANIFEST, OciRepository } from "../oci/repository.js";
import type { PackageOrigin, ProviderPackage } from "./package.js";

const RELEASE = "application/vnd.opentofu.provider";
const TARGET = "application/vnd.opentofu.provider-target";

/** Providers as OCI artifacts: a tag for each version, whose index has a manifest for each platform. */
export class OciMirror implements PackageOrigin {
  private readonly repositories = new Map<ProviderSource, OciRepository>();

  constructor(
    private readonly template: string,
    private readonly installation: Installation,
    private readonly retries: number | undefined,
  ) {}

  private repository(source: ProviderSource): OciRepository {
    const [hostname, namespace, type] = source.split("/");
    const parts = new Map(Object.entries({ hostname, namespace, type }));
    const address = this.template.replace(/\$\{\s*(\w+)\s*\}/g, (whole, name: string) => parts.get(name) ?? whole);
    return getOrCreate(this.repositories, source, () => new OciRepository(address, this.installation));
  }

  describe(source: ProviderSource): string {
    return this.repository(source).address;
  }

  /** A tag cannot hold a plus sign, so it has an underscore there. */
  async versions(source: ProviderSource): Promise<string[]> {
    const tags = await this.repository(source).tags();
    return tags.map((tag) => tag.replaceAll("_", "+")).filter((tag) => /^\d+\.\d+\.\d+/.test(tag) && parseVersion(tag));
  }

  async find(source: ProviderSource, version: string, platform: string): Promise<ProviderPackage | undefined> {
    const repository = this.repository(source);
    const index = await repository.manifest(version.replaceAll("+", "_"), IMAGE_INDEX, RELEASE);
    const [entry, another] = listField(index, "manifests").filter((one) => {
      const part = (name: string): string | undefined => textField(one, "platform", name);
      const isForAll = !part("os.version");
      return (
        textField(one, "artifactType") === TARGET && isForAll && `${part("os")}_${part("architecture")}` === platform
      );
    });
    if (!entry) return undefined;
    if (another) repository.refuse(`has several packages of ${version} for ${platform}`);
    const manifest = await repository.manifest(textField(entry, "digest") ?? "", IMAGE_MANIFEST, TARGET);
    const { url, sha256, authorization } = repository.archiveIn(manifest);
    return { kind: "download", url, authorization, retries: this.retries, expected: [`zh:${sha256}`], vouched: [] };
  }
}
