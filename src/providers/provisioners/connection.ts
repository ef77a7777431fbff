// From the settings of a `connection` block to a way to the host. No error here quotes a setting.
import { resolve } from "node:path";
import { parseDuration } from "../../lang/functions/timestamps.js";
import { formatNumber } from "../../values/number.js";
import { entryOf, nullValue, textIn, type Value } from "../../values/value.js";
import type { AgentSettings } from "../ssh/agent.js";
import type { Hop, Route } from "../ssh/connect.js";
import { CERTIFICATE_ENDING, parsePrivateKey, parsePublicLine } from "../ssh/keys.js";
import type { Proxy } from "../ssh/socket.js";
import { typeOfBlob } from "../ssh/wire.js";
import type { ProvisionerOptions } from "./provisioner.js";

const DEFAULT_TIMEOUT = "5m";
const WINDOWS_AGENT = "\\\\.\\pipe\\openssh-ssh-agent";

export type Connection = Readonly<{ route: Route; timeoutMs: number; isWindows: boolean; scriptPath: string }>;

function refuse(name: string, why: string): never {
  throw new Error(`The connection's "${name}" ${why}.`);
}

class ConnectionSettings {
  constructor(private readonly value: Value) {}

  /** The first of these that is given and not empty. */
  text(...names: string[]): string | undefined {
    return names.map((name) => textIn(entryOf(this.value, name))).find(Boolean);
  }

  choice<T extends string>(name: string, choices: readonly [T, ...T[]]): T {
    const given = this.text(name) ?? choices[0];
    return choices.find((choice) => choice === given) ?? refuse(name, `must be one of ${choices.join(", ")}`);
  }

  port(name: string): number | undefined {
    const given = entryOf(this.value, name);
    const port = given?.kind === "number" ? Number(formatNumber(given.value)) : 0;
    return Number.isInteger(port) && port >= 0 && port < 2 ** 16 ? port || undefined : refuse(name, "is not a port");
  }

  host(name: string): string {
    const host = this.text(name)?.replace(/^\[(.*)\]$/, "$1") ?? refuse(name, "must not be empty");
    return /^[^\s/@\p{Cc}]+$/u.test(host) ? host : refuse(name, "is not a host's name or address");
  }

  /** With "bastion_" as the prefix, what is not given for the bastion is as for the host. */
  hop(prefix: string): Hop {
    const read = <T>(name: string, parse: (text: string) => T | undefined, what: string): T | undefined => {
      const given = this.text(prefix + name) ? prefix + name : name;
      const text = this.text(given);
      return text === undefined ? undefined : (parse(text) ?? refuse(given, `is not ${what}`));
    };
    const parseCertificate = (text: string): Buffer | undefined => {
      const blob = parsePublicLine(text);
      return blob && typeOfBlob(blob).endsWith(CERTIFICATE_ENDING) ? blob : undefined;
    };
    const parseHostKeys = (text: string): Buffer[] | undefined => {
      const keys = text.split("\n").flatMap((line) => parsePublicLine(line) ?? []);
      return keys.length > 0 ? keys : undefined;
    };
    // The host's certificate is not for a key that the bastion has for itself.
    const hasOwnKey = prefix !== "" && this.text(`${prefix}private_key`) && !this.text(`${prefix}certificate`);
    return {
      host: this.host(`${prefix}host`),
      port: this.port(`${prefix}port`) ?? this.port("port") ?? 22,
      user: this.text(`${prefix}user`, "user") ?? "root",
      password: this.text(`${prefix}password`, "password"),
      key: read("private_key", parsePrivateKey, "the text of a private key without a passphrase"),
      certificate: hasOwnKey ? undefined : read("certificate", parseCertificate, "an OpenSSH certificate"),
      hostKeys: read("host_key", parseHostKeys, "a public key in OpenSSH's format") ?? [],
    };
  }

  proxy({ dir, env }: ProvisionerOptions): Proxy | undefined {
    if (!this.text("proxy_host")) return undefined;
    return {
      scheme: this.choice("proxy_scheme", ["http", "https", "socks5"]),
      host: this.host("proxy_host"),
      port: this.port("proxy_port") ?? refuse("proxy_port", "is needed with a proxy"),
      user: this.text("proxy_user_name"),
      password: this.text("proxy_user_password"),
      network: { dir, env, tls: {} },
    };
  }

  agent({ dir, env }: ProvisionerOptions): AgentSettings | undefined {
    const asked = entryOf(this.value, "agent");
    if (asked?.kind === "bool" ? !asked.value : !env.SSH_AUTH_SOCK) return undefined;
    const usual = process.platform === "win32" ? WINDOWS_AGENT : undefined;
    const socket = env.SSH_AUTH_SOCK || usual || refuse("agent", "is set, but SSH_AUTH_SOCK names no agent");
    const identity = this.text("agent_identity");
    return { socket, identity, identityPath: identity && resolve(dir, identity) };
  }
}

export function readConnection(options: ProvisionerOptions): Connection {
  const settings = new ConnectionSettings(options.connection ?? nullValue());
  const isWindows = settings.choice("target_platform", ["unix", "windows"]) === "windows";
  // As in the stock engines, a timeout that is no duration counts as the usual one.
  const timeout = parseDuration(settings.text("timeout") ?? "") ?? parseDuration(DEFAULT_TIMEOUT);
  const bastion = settings.text("bastion_host") ? settings.hop("bastion_") : undefined;
  return {
    route: { target: settings.hop(""), bastion, proxy: settings.proxy(options), agent: settings.agent(options) },
    timeoutMs: Number(timeout) / 1e6,
    isWindows,
    scriptPath:
      settings.text("script_path") ?? (isWindows ? "C:/windows/temp/terraform_%RAND%.cmd" : "/tmp/terraform_%RAND%.sh"),
  };
}
