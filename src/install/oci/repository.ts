// The reading half of the OCI Distribution protocol.
import { createHash } from "node:crypto";
import { fail } from "../../base/diagnostic.js";
import type { HttpResponse } from "../../base/http/client.js";
import { parseUrl } from "../../base/http/url.js";
import { listField, parseJson, textField, textsField } from "../../config/json.js";
import { refuseStatus } from "../downloader.js";
import type { Installation } from "../installation.js";
import { basicHeader } from "../sources/basic-auth.js";
import { ociCredentials } from "./credentials.js";

export const IMAGE_MANIFEST = "application/vnd.oci.image.manifest.v1+json";
export const IMAGE_INDEX = "application/vnd.oci.image.index.v1+json";

const ADDRESS = /^([^/@?#\s]+)\/([a-z\d]+(?:(?:[./]|__?|-+)[a-z\d]+)*)$/;
const TAG = /^\w[\w.-]{0,127}$/;
const DIGEST = /^sha256:[\da-f]{64}$/;
const MAX_TAG_PAGES = 1000;

/** The one zip archive that a manifest lists. */
export type OciArchive = Readonly<{ url: URL; sha256: string; authorization?: string }>;

export class OciRepository {
  private readonly host: string;
  private readonly name: string;
  private authorization: string | undefined;

  /** `address` is a registry's host and a repository's name in it. */
  constructor(
    readonly address: string,
    private readonly installation: Installation,
  ) {
    const [, host = "", name = ""] = ADDRESS.exec(address) ?? [];
    if (!name || !URL.canParse(`https://${host}`)) {
      const detail =
        "An OCI repository is written as a host and a name in small letters, such as example.com/acme/net.";
      fail("install-failed", "Invalid OCI repository", detail);
    }
    [this.host, this.name] = [host, name];
  }

  refuse(why: string): never {
    return fail("install-failed", "Invalid OCI artifact", `${this.address} ${why}.`);
  }

  /** None when there is no such repository. */
  async tags(): Promise<string[]> {
    const tags: string[][] = [];
    let url: URL | undefined = this.urlOf("tags/list");
    while (url) {
      if (tags.length === MAX_TAG_PAGES) this.refuse(`lists more than ${MAX_TAG_PAGES} pages of tags`);
      const page = await this.get(url, "application/json");
      tags.push(textsField(parseJson(page?.body.toString() ?? ""), "tags"));
      const next = /<([^>]+)>;\s*rel="?next/.exec(page?.headers.link?.toString() ?? "")?.[1];
      url = next ? parseUrl(next, url) : undefined;
    }
    return tags.flat();
  }

  /** By its tag or its digest. Undefined when there is none. */
  async manifest(reference: string, mediaType: string, artifactType: string): Promise<unknown> {
    const isDigest = DIGEST.test(reference);
    if (!isDigest && !TAG.test(reference))
      this.refuse("is asked for something that is neither a tag nor a SHA-256 digest");
    const answer = await this.get(this.urlOf(`manifests/${reference}`), `${IMAGE_MANIFEST}, ${IMAGE_INDEX}`);
    if (!answer) return undefined;
    if (isDigest && reference !== `sha256:${createHash("sha256").update(answer.body).digest("hex")}`)
      fail("untrusted-package", "Wrong checksum", `${this.address} gives something else for ${reference}.`);
    const manifest = parseJson(answer.body.toString());
    const isWanted =
      textField(manifest, "mediaType") === mediaType && textField(manifest, "artifactType") === artifactType;
    return isWanted ? manifest : this.refuse(`has ${reference}, but not as ${mediaType} of the type ${artifactType}`);
  }

  archiveIn(manifest: unknown): OciArchive {
    const [layer, another] = listField(manifest, "layers").filter(
      (one) => textField(one, "mediaType") === "archive/zip",
    );
    const digest = textField(layer, "digest") ?? "";
    if (another || !DIGEST.test(digest))
      this.refuse("must have exactly one layer of the type archive/zip, with a SHA-256 digest");
    return {
      url: this.urlOf(`blobs/${digest}`),
      sha256: digest.slice("sha256:".length),
      authorization: this.authorization,
    };
  }

  private urlOf(path: string): URL {
    // Docker Hub's registry is not at the name that people write.
    return new URL(`https://${this.host === "docker.io" ? "registry-1.docker.io" : this.host}/v2/${this.name}/${path}`);
  }

  private async get(url: URL, accept: string): Promise<HttpResponse | undefined> {
    const { http } = this.installation.services;
    if (url.origin !== this.urlOf("").origin) this.refuse("goes on with its list at another host");
    let answer = await http.get(url, { headers: { accept }, authorization: this.authorization });
    if (answer.status === 401 && answer.url.origin === url.origin) {
      this.authorization = await this.signIn(answer.headers["www-authenticate"] ?? "");
      answer = await http.get(url, { headers: { accept }, authorization: this.authorization });
    }
    if (answer.status === 404) return undefined;
    return answer.status === 200 ? answer : refuseStatus(url, answer.status);
  }

  /** A registry wants either the password itself, or a token that another address gives for it, or for nothing. */
  private async signIn(challenge: string): Promise<string | undefined> {
    const { username, password, accessToken, refreshToken } = await ociCredentials(
      this.host,
      this.name,
      this.installation,
    );
    const basic = username ? basicHeader({ login: username, password }) : undefined;
    if (!/^bearer\b/i.test(challenge)) return basic;
    if (accessToken) return `Bearer ${accessToken}`;
    const parameter = (name: string): string => new RegExp(`\\b${name}="([^"]*)"`, "i").exec(challenge)?.[1] ?? "";
    const realm = parseUrl(parameter("realm"));
    if (realm?.protocol !== "https:") this.refuse("names no HTTPS address to sign in at");
    const asked = { service: parameter("service"), scope: parameter("scope") || `repository:${this.name}:pull` };
    const form = refreshToken && {
      ...asked,
      grant_type: "refresh_token",
      refresh_token: refreshToken,
      client_id: "rewild",
    };
    if (!form) for (const [name, value] of Object.entries(asked)) if (value) realm.searchParams.set(name, value);
    const { http } = this.installation.services;
    const { status, body } = await (form ? http.post(realm, form) : http.get(realm, { authorization: basic }));
    if (status !== 200) refuseStatus(realm, status);
    const data = parseJson(body.toString());
    return `Bearer ${textField(data, "access_token") || textField(data, "token") || this.refuse("gives no token")}`;
  }
}
