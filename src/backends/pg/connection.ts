// Connection strings as the stock engines read them. The driver knows only URLs, and means other things by `sslmode`.
import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import type { ConnectionOptions } from "node:tls";
import type { ClientConfig } from "pg";
import { trustedAuthorities } from "../../base/http/authorities.js";
import type { BackendContext } from "../backend.js";
import { pathIn, readNamedFile, SILENCE_LIMIT_MS } from "../remote.js";
import type { Settings } from "../settings.js";

type Parameters = Map<string, string>;

const VARIABLES = {
  host: "PGHOST",
  port: "PGPORT",
  dbname: "PGDATABASE",
  user: "PGUSER",
  password: "PGPASSWORD",
  options: "PGOPTIONS",
  application_name: "PGAPPNAME",
  connect_timeout: "PGCONNECT_TIMEOUT",
  sslmode: "PGSSLMODE",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  sslrootcert: "PGSSLROOTCERT",
};

const DRIVER_PARAMETERS = new Set([
  ...Object.keys(VARIABLES),
  ...["fallback_application_name", "sslinline", "sslsni", "binary_parameters", "disable_prepared_binary_result"],
]);

const PAIR = /\s*(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?!')(?:[^\s\\]|\\.)*))\s*/gsy;

function pairsInUrl(text: string): [string, string][] | undefined {
  try {
    const { username, password, hostname, port, pathname, searchParams } = new URL(text);
    const parts = { user: username, password, host: hostname.replace(/^\[|\]$/g, ""), port, dbname: pathname.slice(1) };
    return [
      ...Object.entries(parts).map(([name, part]): [string, string] => [name, decodeURIComponent(part)]),
      ...searchParams,
    ];
  } catch {
    return undefined;
  }
}

function pairsInText(text: string): [string, string][] | undefined {
  const found = [...text.matchAll(PAIR)];
  if (found.reduce((length, [whole]) => length + whole.length, 0) !== text.length) return undefined;
  return found.map(([, name = "", quoted, bare = ""]) => [name, (quoted ?? bare).replace(/\\(.)/gs, "$1")]);
}

function tlsOf(parameters: Parameters, settings: Settings, context: BackendContext): ConnectionOptions | false {
  const mode = parameters.get("sslmode") ?? "require";
  if (mode === "disable" || parameters.get("host")?.startsWith("/")) return false;
  if (!["require", "verify-ca", "verify-full"].includes(mode)) {
    settings.invalid("conn_str", "takes only disable, require, verify-ca or verify-full as sslmode");
  }
  const pem = (name: string, usual?: string): string | Buffer | undefined => {
    const given = parameters.get(name);
    if (given) return parameters.get("sslinline") === "true" ? given : readNamedFile(context, name, given);
    return usual && existsSync(pathIn(context, usual)) ? readNamedFile(context, name, usual) : undefined;
  };
  const ca = pem("sslrootcert");
  return {
    ca: ca ?? (mode === "require" ? undefined : trustedAuthorities(context)),
    cert: pem("sslcert", "~/.postgresql/postgresql.crt"),
    key: pem("sslkey", "~/.postgresql/postgresql.key"),
    rejectUnauthorized: mode !== "require" || ca !== undefined,
    ...(mode === "verify-full" ? { host: parameters.get("host") } : { checkServerIdentity: () => undefined }),
  };
}

export function connectionOf(settings: Settings, context: BackendContext): ClientConfig {
  const text = settings.string("conn_str", "PG_CONN_STR")?.trim() ?? "";
  const given =
    (/^postgres(ql)?:\/\//.test(text) ? pairsInUrl(text) : pairsInText(text)) ??
    settings.invalid("conn_str", "must be a postgres:// URL, or a list of name=value");
  const inherited = Object.entries(VARIABLES).map(([name, variable]) => [name, context.env[variable] ?? ""] as const);
  const parameters: Parameters = new Map([...inherited, ...given].filter(([, value]) => value));
  const port = Number(parameters.get("port") ?? 5432);
  if (!Number.isInteger(port) || port < 1 || port > 65_535) settings.invalid("conn_str", "has an invalid port");
  // Whatever is not for the driver is a setting of the session, such as search_path.
  const session = [...parameters]
    .filter(([name]) => !DRIVER_PARAMETERS.has(name))
    .map((pair) => `-c ${pair.join("=").replace(/[\\\s]/g, "\\$&")}`);
  const user = parameters.get("user") ?? userInfo().username;
  return {
    host: parameters.get("host") ?? "localhost",
    port,
    user,
    password: parameters.get("password"),
    database: parameters.get("dbname") ?? user,
    options: [parameters.get("options") ?? "", ...session].join(" ").trim(),
    application_name: parameters.get("application_name") ?? parameters.get("fallback_application_name") ?? "rewild",
    ssl: tlsOf(parameters, settings, context),
    connectionTimeoutMillis: Number(parameters.get("connect_timeout")) * 1000 || SILENCE_LIMIT_MS,
    // The lock lasts only as long as the connection, which may be idle for hours.
    keepAlive: true,
    keepAliveInitialDelayMillis: 15_000,
  };
}
