// The provider registry protocol.
import { OPENTOFU_REGISTRY, type ProviderSource } from "../../addresses/provider.js";
import { fail, type Diagnostics } from "../../base/diagnostic.js";
import type { Environment } from "../../config/files.js";
import { listField, textField, textsField } from "../../config/json.js";
import { refuseStatus } from "../downloader.js";
import { linkIn, type JsonDocument, type Services } from "../services.js";
import type { PackageOrigin, ProviderDownload } from "./package.js";
import { checkSignature } from "./signature.js";

const UNTRUSTED = "Provider package cannot be trusted";

function hostOf(source: ProviderSource): string {
  return source.slice(0, source.indexOf("/"));
}

export class ProviderRegistry implements PackageOrigin {
  constructor(
    private readonly services: Services,
    private readonly env: Environment,
    private readonly retries: number | undefined,
    private readonly diagnostics: Diagnostics,
  ) {}

  describe(source: ProviderSource): string {
    return `the registry at ${hostOf(source)}`;
  }

  private async ask(source: ProviderSource, path: string): Promise<JsonDocument | undefined> {
    const host = hostOf(source);
    const base = await this.services.discover(host, "providers.v1");
    return this.services.getJson(new URL(`${source.slice(host.length + 1)}/${path}`, base), host);
  }

  async versions(source: ProviderSource): Promise<string[]> {
    const answer = await this.ask(source, "versions");
    const notes = textsField(answer?.data, "warnings").map((note) => `\n- ${note}`);
    if (notes.length > 0) {
      const detail = `The registry says of ${source}:${notes.join("")}`;
      this.diagnostics.warn("deprecated", "Additional provider information from registry", detail);
    }
    return listField(answer?.data, "versions").flatMap((entry) => textField(entry, "version") ?? []);
  }

  /** The protocol sends no token for the files of a release. */
  private async file(answer: JsonDocument, field: string): Promise<Buffer> {
    const url = linkIn(answer.data, field, answer.url);
    const { status, body } = await this.services.http.get(url, { retries: this.retries });
    return status === 200 ? body : refuseStatus(url, status);
  }

  private async signer(source: ProviderSource, answer: JsonDocument, sums: Buffer): Promise<string | undefined> {
    const keys = listField(answer.data, "signing_keys", "gpg_public_keys").flatMap(
      (key) => textField(key, "ascii_armor") ?? [],
    );
    // OpenTofu's registry has no key for many providers, and OpenTofu installs those unsigned.
    const mayBeUnsigned = hostOf(source) === OPENTOFU_REGISTRY && this.env.OPENTOFU_ENFORCE_GPG_VALIDATION !== "true";
    if (keys.length === 0 && mayBeUnsigned) return undefined;
    const check = await checkSignature(sums, await this.file(answer, "shasums_signature_url"), keys);
    if (check.kind === "refused") {
      const why = check.reason
        ? `have no valid signature: ${check.reason}`
        : "are not signed by any key that its registry lists";
      fail("untrusted-package", UNTRUSTED, `The checksums of ${source} ${why}.`);
    }
    if (check.expired) {
      const detail = `The registry's copy of the key ${check.keyId}, which signed ${source}, has expired.`;
      if (this.env.OPENTOFU_ENFORCE_GPG_EXPIRATION === "true")
        fail("untrusted-package", UNTRUSTED, `${detail} OPENTOFU_ENFORCE_GPG_EXPIRATION forbids that.`);
      this.diagnostics.warn(
        "untrusted-package",
        "Provider's signing key has expired",
        `${detail} The signature itself is right.`,
      );
    }
    return check.keyId;
  }

  async find(source: ProviderSource, version: string, platform: string): Promise<ProviderDownload | undefined> {
    const answer = await this.ask(source, `${version}/download/${platform.replace("_", "/")}`);
    if (!answer) return undefined;
    const protocols = textsField(answer.data, "protocols");
    if (protocols.length > 0 && !protocols.some((protocol) => /^[56](\.|$)/.test(protocol))) {
      const detail = `${source} ${version} speaks plugin protocol ${protocols.join(", ")}; rewild speaks 5 and 6.`;
      fail("install-failed", "Incompatible provider version", `${detail} Choose another version.`);
    }
    const sums = await this.file(answer, "shasums_url");
    const signedBy = await this.signer(source, answer, sums);
    const listed = [...sums.toString().matchAll(/^([\da-f]{64})[ \t]+\*?(\S+)/gim)].map(([, sum = "", name]) => ({
      hash: `zh:${sum.toLowerCase()}`,
      name,
    }));
    const hash = `zh:${textField(answer.data, "shasum")?.toLowerCase()}`;
    if (!listed.some((line) => line.hash === hash && line.name === textField(answer.data, "filename"))) {
      fail(
        "untrusted-package",
        UNTRUSTED,
        `The checksum that the registry gives for ${source} ${version} is not in the release's own list.`,
      );
    }
    const vouched = listed.map((line) => line.hash);
    return {
      kind: "download",
      url: linkIn(answer.data, "download_url", answer.url),
      retries: this.retries,
      expected: [hash],
      vouched,
      signedBy,
    };
  }
}
