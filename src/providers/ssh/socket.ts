import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { connect, isIP, isIPv6 } from "node:net";
import type { Duplex } from "node:stream";
import { allowSlowConnections } from "../../base/http/connecting.js";
import { connectionOptions, type Network } from "../../base/http/tls.js";

export type Endpoint = Readonly<{ host: string; port: number }>;

export type Proxy = Endpoint &
  Readonly<{ scheme: "http" | "https" | "socks5"; user?: string; password?: string; network: Network }>;

export const formatEndpoint = ({ host, port }: Endpoint): string => `${isIPv6(host) ? `[${host}]` : host}:${port}`;

async function tunnel(target: Endpoint, proxy: Proxy, signal: AbortSignal): Promise<Duplex> {
  const { scheme, host, port, user, password = "", network } = proxy;
  const path = formatEndpoint(target);
  const login = user && { "proxy-authorization": `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}` };
  const options = { method: "CONNECT", host, port, path, headers: { host: path, ...login }, agent: false, signal };
  const servername = isIP(host) ? "" : host;
  const request =
    scheme === "https" ? httpsRequest({ ...options, ...connectionOptions(network), servername }) : httpRequest(options);
  const [{ statusCode }, socket, early] = (await once(request.end(), "connect")) as [IncomingMessage, Duplex, Buffer];
  // An SSH server speaks first, so its greeting may have come with the proxy's answer.
  socket.unshift(early);
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`the proxy answered with status ${statusCode}`);
}

/** `signal` ends only the wait. */
export async function openSocket(target: Endpoint, proxy: Proxy | undefined, signal: AbortSignal): Promise<Duplex> {
  allowSlowConnections();
  if (proxy && proxy.scheme !== "socks5") return tunnel(target, proxy, signal);
  const { host, port } = proxy ?? target;
  const socket = connect({ host, port, noDelay: true });
  try {
    await once(socket, "connect", { signal });
    if (!proxy) return socket;
    const { SocksClient } = await import("socks");
    await SocksClient.createConnection({
      command: "connect",
      destination: { host: target.host, port: target.port },
      proxy: { type: 5, host, port, userId: proxy.user, password: proxy.password },
      existing_socket: socket,
    });
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
