// One organization on a host that speaks the API of HCP Terraform. Its makers publish no client for Node.
import { problem, raise, withNext } from "../../base/diagnostic.js";
import { sendRequest, type HttpOptions, type HttpResponse } from "../../base/http/client.js";
import { fieldOf, listField, parseJson, textField } from "../../config/json.js";
import { normalizeHost } from "../../config/sources/provider-source.js";
import { loadCliConfig } from "../../config/user/cli-config.js";
import { tokenFor } from "../../config/user/credentials.js";
import type { BackendContext } from "../backend.js";
import { Calls, httpOptions, jsonAnswer, lazily } from "../remote.js";
import type { Settings } from "../settings.js";

const MEDIA_TYPE = "application/vnd.api+json";
const SERVICES = ["tfe.v2", "tfe.v2.1", "tfe.v2.2", "state.v2"];
const PAGE_SIZE = "100";

class ApiError extends Error {
  readonly status: number;

  constructor({ status, body }: HttpResponse) {
    const errors = listField(parseJson(body.toString()), "errors");
    const reasons = errors.map((error) => textField(error, "detail") ?? textField(error, "title"));
    super(`${status} ${reasons.join(" ")}${status === 401 ? " Check the token." : ""}`.trim());
    this.status = status;
  }
}

export const refusedWith =
  (status: number) =>
  (error: unknown): boolean =>
    error instanceof ApiError && error.status === status;

export class Api {
  readonly calls = new Calls();
  readonly host: string;
  readonly organization: string;
  /** The organization's path in the API. */
  readonly home: string;
  private readonly http: HttpOptions;
  private readonly service = lazily(() => this.discover());

  constructor(
    private readonly settings: Settings,
    private readonly context: BackendContext,
    variables: Readonly<{ host: string[]; organization: string[] }>,
  ) {
    const host = settings.string("hostname", ...variables.host) ?? "app.terraform.io";
    this.host = normalizeHost(host) ?? settings.invalid("hostname", "must be a host name");
    this.organization = settings.required("organization", ...variables.organization);
    this.home = `organizations/${encodeURIComponent(this.organization)}`;
    this.http = httpOptions(context);
  }

  /** Gives the answer's `data`. */
  async send(method: string, path: string, document?: unknown): Promise<unknown> {
    return fieldOf(await this.exchange(method, path, document), "data");
  }

  async list(path: string, filter: Readonly<Record<string, string>>): Promise<unknown[]> {
    const items: unknown[] = [];
    for (let page = 1; ; page++) {
      const query = new URLSearchParams({ ...filter, "page[size]": PAGE_SIZE, "page[number]": String(page) });
      const answer = await this.exchange("GET", `${path}?${query.toString()}`);
      const found = listField(answer, "data");
      items.push(...found);
      if (found.length === 0 || !fieldOf(answer, "meta", "pagination", "next-page")) return items;
    }
  }

  /** An address on another host is signed, so it is a secret and needs no token. */
  async download(address: string): Promise<Buffer> {
    const { base, authorization } = await this.service();
    const url = new URL(address, base);
    const isOwn = url.origin === base.origin;
    this.calls.secret(url.pathname);
    const response = await sendRequest({ method: "GET", url, headers: isOwn ? { authorization } : {} }, this.http);
    if (response.status !== 200) throw new ApiError(response);
    return response.body;
  }

  private async exchange(method: string, path: string, document?: unknown): Promise<unknown> {
    const { base, authorization } = await this.service();
    const headers = { authorization, accept: MEDIA_TYPE, "content-type": MEDIA_TYPE };
    const body = document === undefined ? undefined : Buffer.from(JSON.stringify(document));
    const response = await sendRequest({ method, url: new URL(path, base), headers, body }, this.http);
    if (response.status >= 300) throw new ApiError(response);
    return method === "GET" || response.body.length > 0 ? jsonAnswer(response.body) : undefined;
  }

  private async discover(): Promise<{ base: URL; authorization: string }> {
    const { host, context } = this;
    const config = loadCliConfig(context);
    const token = this.settings.string("token") ?? (await tokenFor(host, config, context.env));
    if (!token) {
      const variable = `TF_TOKEN_${host.replaceAll("-", "__").replaceAll(".", "_")}`;
      const detail = `Give a token for ${host} in the CLI configuration, or as ${variable}.`;
      raise(
        withNext(problem("sign-in-failed", "Required token could not be found", detail), "To get one", "login", host),
      );
    }
    const authorization = `Bearer ${this.calls.secret(token.trim())}`;
    const url = new URL(`https://${host}/.well-known/terraform.json`);
    const configured = config.hosts.get(host);
    const services = configured
      ? Object.fromEntries(configured)
      : parseJson((await sendRequest({ method: "GET", url, headers: { authorization } }, this.http)).body.toString());
    const address = SERVICES.map((id) => textField(services, id)).find(Boolean);
    if (!address) this.settings.invalid("hostname", `names ${host}, which does not offer the service tfe.v2`);
    return { base: new URL(address.replace(/\/?$/, "/"), url), authorization };
  }
}
