// The parts of Consul's HTTP API that state needs. Its makers publish no client for Node.
import { sendRequest, type HttpOptions } from "../../base/http/client.js";
import { fieldOf, textField } from "../../config/json.js";
import type { BackendContext } from "../backend.js";
import { httpOptions, jsonAnswer, readNamedFile, type Calls } from "../remote.js";
import type { Settings } from "../settings.js";

export type Entry = Readonly<{ value: Buffer; index: number; session: string | undefined }>;
type Query = Readonly<Record<string, string>>;

const LONGEST_REASON = 300;

export const keyPath = (key: string): string => `kv/${key.split("/").map(encodeURIComponent).join("/")}`;
export const asJson = (data: unknown): Buffer => Buffer.from(JSON.stringify(data));

function originOf(settings: Settings, { env }: BackendContext): string {
  const address = settings.string("address", "CONSUL_HTTP_ADDR") ?? "127.0.0.1:8500";
  const scheme = settings.string("scheme") ?? (/^(1|t|true)$/i.test(env.CONSUL_HTTP_SSL ?? "") ? "https" : "http");
  const text = address.includes("://") ? address : `${scheme}://${address}`;
  if (!/^https?:/i.test(text) || !URL.canParse(text))
    settings.invalid("address", "must be a host and port for HTTP or HTTPS");
  const url = new URL(text);
  if (scheme === "https") url.protocol = "https:";
  return (url.origin + url.pathname).replace(/\/$/, "");
}

export class ConsulClient {
  readonly origin: string;
  private readonly scope: Query;
  private readonly headers: Record<string, string> = {};
  private readonly options: HttpOptions;

  constructor(settings: Settings, context: BackendContext, calls: Calls) {
    const { env } = context;
    const file = (name: string, variable: string): Buffer | undefined => {
      const path = settings.string(name, variable);
      return path ? readNamedFile(context, name, path) : undefined;
    };
    this.origin = originOf(settings, context);
    const scope = { dc: settings.string("datacenter"), ns: env.CONSUL_NAMESPACE, partition: env.CONSUL_PARTITION };
    this.scope = Object.fromEntries(Object.entries(scope).flatMap(([name, value]) => (value ? [[name, value]] : [])));
    const token =
      settings.string("access_token") ??
      file("CONSUL_HTTP_TOKEN_FILE", "CONSUL_HTTP_TOKEN_FILE")?.toString() ??
      env.CONSUL_HTTP_TOKEN;
    if (token) this.headers["x-consul-token"] = calls.secret(token.trim());
    const basic = calls.secret(settings.string("http_auth", "CONSUL_HTTP_AUTH"));
    if (basic)
      this.headers.authorization = `Basic ${Buffer.from(basic.includes(":") ? basic : `${basic}:`).toString("base64")}`;
    const tls = {
      ca: file("ca_file", "CONSUL_CACERT"),
      cert: file("cert_file", "CONSUL_CLIENT_CERT"),
      key: file("key_file", "CONSUL_CLIENT_KEY"),
      servername: env.CONSUL_TLS_SERVER_NAME || undefined,
      rejectUnauthorized: !/^(0|f|false)$/i.test(env.CONSUL_HTTP_SSL_VERIFY ?? ""),
    };
    this.options = httpOptions(context, tls);
  }

  locate(key: string): string {
    const scope = Object.values(this.scope).join(", ");
    return `${this.origin}/v1/kv/${key}${scope && ` (${scope})`}`;
  }

  /** Gives the answer's JSON, or undefined for a key that does not exist. */
  async send(method: string, path: string, query: Query = {}, body?: Buffer): Promise<unknown> {
    const url = new URL(`${this.origin}/v1/${path}?${new URLSearchParams({ ...this.scope, ...query }).toString()}`);
    const response = await sendRequest({ method, url, headers: this.headers, body }, this.options);
    if (response.status === 200) return jsonAnswer(response.body);
    // Without the index, the 404 is from something that is not Consul.
    if (response.status === 404 && response.headers["x-consul-index"]) return undefined;
    const reason = response.body.toString("utf8", 0, LONGEST_REASON).replace(/\s+/g, " ");
    throw new Error(`${response.status} ${reason}`.trim());
  }

  /** Runs steps on keys, all or none. */
  async transact(steps: readonly Readonly<Record<string, string | number>>[]): Promise<void> {
    await this.send("PUT", "txn", {}, asJson(steps.map((KV) => ({ KV }))));
  }

  async get(key: string): Promise<Entry | undefined> {
    const answer = await this.send("GET", keyPath(key), { consistent: "" });
    if (answer === undefined) return undefined;
    const entry: unknown = Array.isArray(answer) ? answer[0] : undefined;
    const index = fieldOf(entry, "ModifyIndex");
    if (typeof index !== "number") throw new Error("the answer is not an entry of Consul's");
    return {
      value: Buffer.from(textField(entry, "Value") ?? "", "base64"),
      index,
      session: textField(entry, "Session"),
    };
  }
}
