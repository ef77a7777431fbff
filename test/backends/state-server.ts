// A server for the `http` backend, on loopback.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createSecureServer, type ServerOptions } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export type Answer = [status: number, body?: string, headers?: Record<string, string>];

export async function startStateServer(tls?: ServerOptions) {
  const server = {
    url: "",
    state: undefined as string | undefined,
    lock: undefined as { ID: string } | undefined,
    requests: [] as IncomingMessage[],
    /** Replace it to answer in the server's place. */
    intercept: (() => undefined) as (request: IncomingMessage, body: string) => Answer | undefined,
    block: (settings = "") => {
      const addresses = ["address", "lock_address", "unlock_address"].map((name) => `${name} = "${server.url}"\n`);
      return `backend "http" {\n${addresses.join("")} retry_wait_min = 0\n${settings}\n}`;
    },
  };

  function answer({ method, url = "" }: IncomingMessage, body: string): Answer {
    if (method === "GET") return server.state ? [200, server.state] : [404];
    const id = method === "POST" ? new URL(url, server.url).searchParams.get("ID") : JSON.parse(body).ID;
    if (server.lock && (method === "LOCK" || id !== server.lock.ID)) return [423, JSON.stringify(server.lock)];
    if (method === "POST") server.state = body;
    else server.lock = method === "LOCK" ? JSON.parse(body) : undefined;
    return [200];
  }

  async function handle(request: IncomingMessage, response: ServerResponse) {
    server.requests.push(request);
    const received = await text(request);
    const [status, body, headers] = server.intercept(request, received) ?? answer(request, received);
    response.writeHead(status, headers).end(body);
  }

  const listener = (tls ? createSecureServer(tls, handle) : createServer(handle)).listen(0, "127.0.0.1");
  await once(listener, "listening");
  onTestFinished(() => void listener.close().closeAllConnections());
  server.url = `${tls ? "https" : "http"}://127.0.0.1:${(listener.address() as AddressInfo).port}/state`;
  return server;
}
