import { createHash, randomUUID } from "node:crypto";
import { STATUS_CODES } from "node:http";
import { createSecureContext } from "node:tls";
import { fail } from "../base/diagnostic.js";
import { sendRequest, type HttpOptions, type HttpResponse } from "../base/http/client.js";
import type { Tls } from "../base/http/tls.js";
import { describeUrl } from "../base/http/url.js";
import { BOOL, mapType, NUMBER, STRING } from "../values/types.js";
import {
  DEFAULT_WORKSPACE,
  type Backend,
  type BackendContext,
  type LockAttempt,
  type LockInfo,
  type StateStore,
} from "./backend.js";
import { newLockInfo, parseLockInfo } from "./lock.js";
import { httpOptions, LOCK, md5, READ, UNLOCK, WRITE } from "./remote.js";
import { settingsSchema, type Settings } from "./settings.js";

type Endpoint = Readonly<{ method: string; url: URL }>;

type Server = Readonly<{
  update: Endpoint;
  lock: Endpoint | undefined;
  unlock: Endpoint | undefined;
  headers: Readonly<Record<string, string>>;
  options: HttpOptions;
}>;

const HELD = [409, 423];

const holderIn = ({ status, body }: HttpResponse): LockInfo | undefined =>
  HELD.includes(status) ? parseLockInfo(body.toString()) : undefined;

const variableFor = (setting: string): string => `TF_HTTP_${setting.toUpperCase()}`;
const toJson = (info: LockInfo): Buffer => Buffer.from(JSON.stringify(info));

/** The body is left out: a server may repeat the state in it. */
function refuse(summary: string, { method, url }: Endpoint, { status }: HttpResponse): never {
  const hint = status === 401 || status === 403 ? " Check the backend's credentials." : "";
  return fail(
    "backend-failed",
    summary,
    `${method} ${describeUrl(url)} was answered with ${status} ${STATUS_CODES[status] ?? ""}.${hint}`,
  );
}

class HttpStore implements StateStore {
  readonly location: string;
  private held: LockInfo | undefined;

  constructor(private readonly server: Server) {
    const { url } = server.update;
    // The query may tell two states apart, and may hold a token.
    const query = url.search && `?${createHash("sha256").update(url.search).digest("hex").slice(0, 8)}`;
    this.location = describeUrl(url) + query;
  }

  async read(): Promise<Buffer | undefined> {
    const endpoint = { method: "GET", url: this.server.update.url };
    const response = await this.send(endpoint);
    if (response.status === 204 || response.status === 404) return undefined;
    if (response.status !== 200) refuse(READ, endpoint, response);
    return response.body.length > 0 ? response.body : undefined;
  }

  async write(content: Buffer): Promise<void> {
    const endpoint = { ...this.server.update, url: new URL(this.server.update.url) };
    if (this.held) endpoint.url.searchParams.set("ID", this.held.ID);
    const response = await this.send(endpoint, content);
    if (![200, 201, 204].includes(response.status)) refuse(WRITE, endpoint, response);
  }

  async lock(info: LockInfo): Promise<LockAttempt> {
    if (!this.server.lock) return { kind: "locked" };
    const attempt = await this.askForLock(this.server.lock, info);
    // A request that was sent again meets the lock that its first try took.
    if (attempt.kind === "held" && attempt.holder?.ID !== info.ID) return attempt;
    this.held = info;
    return { kind: "locked" };
  }

  /** The protocol has no such question, but a refusal to another id names the holder. */
  async holdsLock(): Promise<boolean> {
    const { held, server } = this;
    if (!server.lock || !held) return true;
    const probe = { ...held, ID: randomUUID() };
    const response = await this.send(server.lock, toJson(probe));
    // Some servers repeat the request in a refusal, or refuse with a plain error. Neither shows that the lock is lost.
    if (response.status !== 200) return [undefined, held.ID, probe.ID].includes(holderIn(response)?.ID);
    // Either the lock was free, or this server grants every request.
    if ((await this.askForLock(server.lock, held)).kind === "locked") return true;
    await this.release(probe);
    return false;
  }

  async unlock(): Promise<void> {
    if (this.held) await this.release(this.held);
    this.held = undefined;
  }

  async forceUnlock(id: string): Promise<void> {
    if (!this.server.unlock) fail("state-unlock-failed", UNLOCK, "The http backend has no unlock_address.");
    await this.release({ ...newLockInfo("force-unlock"), ID: id });
  }

  private async askForLock(endpoint: Endpoint, info: LockInfo): Promise<LockAttempt> {
    const response = await this.send(endpoint, toJson(info));
    if (response.status === 200) return { kind: "locked" };
    if (!HELD.includes(response.status)) refuse(LOCK, endpoint, response);
    return { kind: "held", holder: holderIn(response) };
  }

  private async release(info: LockInfo): Promise<void> {
    const { unlock } = this.server;
    if (!unlock) return;
    const response = await this.send(unlock, toJson(info));
    if (response.status !== 200) refuse(UNLOCK, unlock, response);
  }

  private send(endpoint: Endpoint, body?: Buffer): Promise<HttpResponse> {
    const headers = { ...this.server.headers };
    if (body) {
      headers["content-type"] = "application/json";
      headers["content-md5"] = md5(body).toString("base64");
    }
    return sendRequest({ ...endpoint, headers, body }, this.server.options);
  }
}

function headersOf(settings: Settings): Record<string, string> {
  const headers = new Map<string, string>();
  for (const [name, value] of settings.stringMap("headers")) {
    const invalid = (cause: string): never => settings.invalid("headers", `has ${JSON.stringify(name)}, ${cause}`);
    if (!/^[\w-]+$/.test(name)) invalid("but a header's name takes only letters, digits, - and _");
    if (!value.trim() || /[^\t -~]/.test(value)) invalid("whose value must be one line of ASCII text");
    if (/^content-(type|md5)$/i.test(name)) invalid("which the backend sets itself");
    headers.set(name.toLowerCase(), value);
  }
  const [username, password = ""] = ["username", "password"].map((name) => settings.string(name, variableFor(name)));
  if (username) {
    if (headers.has("authorization")) settings.invalid("headers", "cannot set Authorization when there is a username");
    headers.set("authorization", `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`);
  }
  return Object.fromEntries(headers);
}

function tlsOf(settings: Settings): Tls {
  const [ca, cert, key] = ["client_ca_certificate_pem", "client_certificate_pem", "client_private_key_pem"].map(
    (name) => settings.string(name, variableFor(name)),
  );
  if (ca && !ca.includes("-----BEGIN CERTIFICATE-----")) settings.invalid("client_ca_certificate_pem", "is not PEM");
  if (cert && !key) settings.invalid("client_certificate_pem", "needs client_private_key_pem too");
  if (key && !cert) settings.invalid("client_private_key_pem", "needs client_certificate_pem too");
  try {
    if (cert) createSecureContext({ cert, key });
  } catch {
    settings.invalid("client_certificate_pem", "is not a certificate for the key in client_private_key_pem");
  }
  return { ca, cert, key, rejectUnauthorized: !settings.boolean("skip_cert_verification") };
}

function serverOf(settings: Settings, context: BackendContext): Server {
  const endpoint = (addressSetting: string, address: string, methodSetting: string, usual: string): Endpoint => {
    if (!/^https?:/i.test(address) || !URL.canParse(address)) settings.invalid(addressSetting, "must be an HTTP URL");
    const method = settings.string(methodSetting, variableFor(methodSetting)) ?? usual;
    if (!/^[\w-]+$/.test(method)) settings.invalid(methodSetting, "must be an HTTP method");
    return { method, url: new URL(address) };
  };
  const optional = (action: string): Endpoint | undefined => {
    const address = settings.string(`${action}_address`, variableFor(`${action}_address`));
    return address ? endpoint(`${action}_address`, address, `${action}_method`, action.toUpperCase()) : undefined;
  };
  const number = (name: string, usual: number): number => settings.wholeNumber(name, variableFor(name)) ?? usual;
  const retry = {
    times: number("retry_max", 2),
    leastWaitMs: number("retry_wait_min", 1) * 1000,
    mostWaitMs: number("retry_wait_max", 30) * 1000,
  };
  return {
    update: endpoint("address", settings.required("address", variableFor("address")), "update_method", "POST"),
    lock: optional("lock"),
    unlock: optional("unlock"),
    headers: headersOf(settings),
    options: { ...httpOptions(context, tlsOf(settings)), retry },
  };
}

export function open(settings: Settings, context: BackendContext): Backend {
  const server = serverOf(settings, context);
  const unsupported = (): never =>
    fail("invalid-workspace", "Workspaces not supported", "The http backend has only the default workspace.");
  return {
    singleWorkspace: true,
    workspaces: () => Promise.resolve([DEFAULT_WORKSPACE]),
    store: (workspace) => Promise.resolve(workspace === DEFAULT_WORKSPACE ? new HttpStore(server) : unsupported()),
    deleteWorkspace: unsupported,
    close: () => Promise.resolve(),
  };
}

export const schema = settingsSchema({
  address: STRING,
  update_method: STRING,
  lock_address: STRING,
  lock_method: STRING,
  unlock_address: STRING,
  unlock_method: STRING,
  username: STRING,
  password: STRING,
  headers: mapType(STRING),
  skip_cert_verification: BOOL,
  client_ca_certificate_pem: STRING,
  client_certificate_pem: STRING,
  client_private_key_pem: STRING,
  retry_max: NUMBER,
  retry_wait_min: NUMBER,
  retry_wait_max: NUMBER,
});
