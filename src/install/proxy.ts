import { BlockList, isIP } from "node:net";
import type { Environment } from "../config/files.js";

function inRange(host: string, range: string): boolean {
  const [network = "", bits = ""] = range.split("/");
  const family = isIP(network) === 6 ? "ipv6" : "ipv4";
  if (!isIP(host) || !isIP(network) || !/^\d+$/.test(bits) || Number(bits) > (family === "ipv6" ? 128 : 32))
    return false;
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(host, family);
}

/** `example.com` covers that host and those under it; `.example.com` only those under it. */
function excludes(entry: string, host: string, port: string): boolean {
  if (entry === "*" || entry === host) return true;
  if (entry.includes("/")) return inRange(host, entry);
  const [name = "", onlyPort = port] = entry.replace(/^\*/, "").split(":");
  return onlyPort === port && name !== "" && (host === name || host.endsWith(name.startsWith(".") ? name : `.${name}`));
}

/** The proxy for a URL, by the variables that the stock engines read. Loopback is never proxied. */
export function proxyFor(url: URL, env: Environment): string | undefined {
  const secure = url.protocol === "https:";
  const proxy = secure ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const entries = ["127.0.0.0/8", "::1", ...(env.NO_PROXY || env.no_proxy || "").toLowerCase().split(/[\s,]+/)];
  const port = url.port || (secure ? "443" : "80");
  if (!proxy || host === "localhost" || entries.some((entry) => excludes(entry, host, port))) return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}
