import type { Agent } from "node:http";
import { BlockList, isIP } from "node:net";
import { fail } from "../diagnostic.js";
import type { Network } from "./tls.js";

function inRange(host: string, range: string): boolean {
  const [network = "", bits] = range.split("/");
  const version = isIP(network);
  if (version === 0 || version !== isIP(host) || !(Number(bits) <= (version === 4 ? 32 : 128))) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(bits), version === 4 ? "ipv4" : "ipv6");
  return list.check(host, version === 4 ? "ipv4" : "ipv6");
}

function exempts(entry: string, host: string, port: string): boolean {
  if (entry === "*" || entry === host) return true;
  if (entry.includes("/")) return inRange(host, entry);
  const [, name = "", onlyPort = port] = /^\*?\[?(.*?)\]?(?::(\d+))?$/.exec(entry) ?? [];
  return onlyPort === port && (name.startsWith(".") ? host.endsWith(name) : `.${host}`.endsWith(`.${name}`));
}

/** The proxy that the environment names for a URL, by the stock engines' rules: never for this machine. */
export function proxyFor(url: URL, env: Network["env"]): URL | undefined {
  const secure = url.protocol === "https:";
  const proxy = secure ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  if (!proxy) return undefined;
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const port = url.port || (secure ? "443" : "80");
  if (host === "localhost" || host === "::1" || inRange(host, "127.0.0.0/8")) return undefined;
  const exemptions = (env.NO_PROXY || env.no_proxy || "").toLowerCase().split(",");
  if (exemptions.some((entry) => entry.trim() && exempts(entry.trim(), host, port))) return undefined;
  // As in the stock engines, a SOCKS proxy always looks the name up itself.
  const address = proxy.includes("://") ? proxy.replace(/^socks5:/i, "socks5h:") : `http://${proxy}`;
  if (/^(https?|socks5h):/i.test(address) && URL.canParse(address)) return new URL(address);
  const variable = secure ? "HTTPS_PROXY" : "HTTP_PROXY";
  return fail("invalid-backend", "Invalid proxy", `${variable} must be an http, https or socks5 URL.`);
}

/** Undefined for a direct connection. */
export async function proxyAgent(url: URL, env: Network["env"]): Promise<Agent | undefined> {
  const proxy = proxyFor(url, env);
  if (!proxy) return undefined;
  if (proxy.protocol === "socks5h:") return new (await import("socks-proxy-agent")).SocksProxyAgent(proxy);
  if (url.protocol === "https:") return new (await import("https-proxy-agent")).HttpsProxyAgent(proxy);
  return new (await import("http-proxy-agent")).HttpProxyAgent(proxy);
}
