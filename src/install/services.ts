// Talks to the hosts that serve registries and mirrors: discovery, tokens and JSON answers.
import { fail } from "../base/diagnostic.js";
import type { HttpResponse } from "../base/http/client.js";
import { describeUrl, parseUrl } from "../base/http/url.js";
import { getOrCreate } from "../base/maps.js";
import type { Environment } from "../config/files.js";
import { isRecord, parseJson, textField } from "../config/json.js";
import type { CliConfig } from "../config/user/cli-config.js";
import { tokenFor } from "../config/user/credentials.js";
import { refuseStatus, type Downloader } from "./downloader.js";

export type JsonDocument = HttpResponse & Readonly<{ data: unknown }>;

export function invalidAnswer(url: URL, why: string): never {
  return fail("install-failed", "Invalid answer from registry", `The answer from ${describeUrl(url)} ${why}.`);
}

/** The URL in a field of an answer, which may be relative to the answer's own. */
export function linkIn(data: unknown, field: string, base: URL): URL {
  const text = textField(data, field);
  return (text ? parseUrl(text, base) : undefined) ?? invalidAnswer(base, `has no valid "${field}"`);
}

export class Services {
  private readonly discoveries = new Map<string, Promise<JsonDocument | undefined>>();
  private readonly tokens = new Map<string, Promise<string | undefined>>();

  constructor(
    readonly http: Downloader,
    private readonly config: CliConfig,
    private readonly env: Environment,
  ) {}

  async authorization(host: string): Promise<string | undefined> {
    const token = await getOrCreate(this.tokens, host, () => tokenFor(host, this.config, this.env));
    return token && `Bearer ${token.trim()}`;
  }

  /** Undefined for "not found". `host` is the one whose token is sent. */
  async get(url: URL, host: string): Promise<HttpResponse | undefined> {
    const authorization = await this.authorization(host);
    const document = await this.http.get(url, { authorization, retries: this.config.registryRetries });
    if (document.status === 404) return undefined;
    return document.status === 200 || document.status === 204 ? document : refuseStatus(url, document.status);
  }

  async getJson(url: URL, host: string): Promise<JsonDocument | undefined> {
    const document = await this.get(url, host);
    if (!document) return undefined;
    const data = parseJson(document.body.toString());
    return isRecord(data) ? { ...document, data } : invalidAnswer(url, "is not a JSON object");
  }

  /** The base URL of a service such as `providers.v1`, with a slash at its end. */
  async discover(host: string, service: string): Promise<URL> {
    const wellKnown = new URL(`https://${host}/.well-known/terraform.json`);
    const configured = this.config.hosts.get(host);
    const document = configured
      ? undefined
      : await getOrCreate(this.discoveries, host, () => this.getJson(wellKnown, host));
    const text = configured ? configured.get(service) : textField(document?.data, service);
    const url = text === undefined ? undefined : parseUrl(text.replace(/\/?$/, "/"), document?.url ?? wellKnown);
    if (!url)
      fail(
        "install-failed",
        "Not a registry",
        `${host} does not offer the service ${service}. Check the host in the source.`,
      );
    // Only the user's own `host` block may send a token over a plain connection.
    if (!configured && url.protocol !== "https:" && (await this.authorization(host))) {
      invalidAnswer(wellKnown, `gives an address for ${service} that is not HTTPS, so the token cannot be sent there`);
    }
    return url;
  }
}
