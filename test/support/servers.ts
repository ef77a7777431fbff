// Programs and servers that live on loopback for the length of one test file.
import { execFileSync, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import type { IncomingMessage, RequestListener, Server as HttpServer } from "node:http";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll } from "vitest";
import { tool } from "./tools.js";

const START_LIMIT_MS = 110_000;

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Call it at the top of a test file. All that it starts is ended after the file's last test. */
export function servers() {
  const dir = mkdtempSync(join(tmpdir(), "rewild-servers-"));
  const endings: (() => unknown)[] = [() => rmSync(dir, { recursive: true, force: true })];
  afterAll(async () => {
    for (const end of endings.reverse()) await end();
  });
  return {
    dir,

    async listen(server: HttpServer) {
      await once(server.listen(0, "127.0.0.1"), "listening");
      endings.push(() => (server.closeAllConnections(), server.close()));
      return (server.address() as AddressInfo).port;
    },

    /** Waits until `ready` gives a true value. */
    async start(program: string, args: string[], ready: () => Promise<unknown>, options: SpawnOptions = {}) {
      const env = { PATH: process.env.PATH, HOME: dir, ...options.env };
      const child = spawn(program, args, {
        cwd: dir,
        ...options,
        env,
        stdio: ["ignore", "pipe", "pipe"],
        detached: true,
      });
      let log = "";
      let running = true;
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log = (log + text).slice(-3000)));
      const ended = new Promise((resolve) =>
        child.on("close", resolve).on("error", (error) => resolve((log += error))),
      );
      void ended.then(() => (running = false));
      endings.push(() => (running && process.kill(-child.pid!, options.killSignal ?? "SIGKILL"), ended));
      const deadline = Date.now() + START_LIMIT_MS;
      while (!(await ready().catch(() => false))) {
        if (!running || Date.now() > deadline) throw new Error(`${program} did not start:\n${log}`);
        await sleep(200);
      }
    },

    /** A self-signed certificate for 127.0.0.1 and these names. */
    certificate(...names: string[]) {
      const [certFile, keyFile] = [join(dir, "server.crt"), join(dir, "server.key")];
      const subjects = ["IP:127.0.0.1", ...names.map((name) => `DNS:${name}`)].join();
      const args = `req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext subjectAltName=${subjects}`;
      execFileSync(tool("openssl"), [...args.split(" "), "-out", certFile, "-keyout", keyFile], { stdio: "ignore" });
      return { certFile, keyFile, cert: readFileSync(certFile, "utf8"), key: readFileSync(keyFile, "utf8") };
    },
  };
}

export type Servers = ReturnType<typeof servers>;
export type Asked = { method: string; url: URL; headers: IncomingMessage["headers"]; body: Buffer };
export type Answer = [status: number, body?: unknown, headers?: Record<string, string>];

/** Serves a function from a whole request to a whole answer. A body that is not a buffer is sent as JSON. */
export const answering =
  (answer: (asked: Asked) => Answer): RequestListener =>
  async (request, response) => {
    const { method = "", url = "", headers } = request;
    const asked = { method, url: new URL(url, `https://${headers.host}`), headers, body: await buffer(request) };
    const [status, body, extra] = answer(asked);
    response.writeHead(status, { "content-type": "application/json", ...extra });
    response.end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
  };
