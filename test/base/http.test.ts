import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect, createServer as createTcpServer, getDefaultAutoSelectFamilyAttemptTimeout } from "node:net";
import type { AddressInfo } from "node:net";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { httpOptions, pathIn } from "../../src/backends/remote.js";
import { sendRequest, type HttpOptions } from "../../src/base/http/client.js";
import { basicAuthorization } from "../../src/install/sources/basic-auth.js";
import { scratch } from "../config/support.js";
import { answering, servers, type Answer, type Asked } from "../support/servers.js";

const running = servers();
const serve = (answer: (asked: Asked) => Answer) => running.listen(createServer(answering(answer)));

const get = (url: string, options: Partial<HttpOptions> = {}) =>
  sendRequest(
    { method: "GET", url: new URL(url), headers: {} },
    { ...httpOptions({ dir: ".", env: {} }), retry: { times: 0, leastWaitMs: 0, mostWaitMs: 0 }, ...options },
  );

test("a request names the program, and waits out a long round trip", async () => {
  const port = await serve(({ headers }) => [200, headers["user-agent"]]);
  expect((await get(`http://127.0.0.1:${port}`)).body.toString()).toMatch(/^"rewild\/\d/);
  expect(getDefaultAutoSelectFamilyAttemptTimeout()).toBeGreaterThan(1000);
});

test("a compressed answer is unpacked, and the limit is on what comes out", async () => {
  const gzip = { "content-encoding": "gzip" };
  const port = await serve(({ url }) =>
    url.pathname === "/none" ? [204, undefined, gzip] : [200, gzipSync("x".repeat(2 << 20)), gzip],
  );
  expect((await get(`http://127.0.0.1:${port}`)).body.length).toBe(2 << 20);
  expect((await get(`http://127.0.0.1:${port}/none`)).status).toBe(204);
  await expect(get(`http://127.0.0.1:${port}`, { maxBytes: 1 << 20 })).rejects.toThrow("more than 1 MiB");
});

test("an authority is trusted once it is in a folder or a file of authorities", async () => {
  const { cert, key } = running.certificate();
  const url = `https://127.0.0.1:${await running.listen(
    createSecureServer(
      { cert, key },
      answering(() => [200]),
    ),
  )}`;
  const dir = scratch({
    "own/broken": "-----BEGIN CERTIFICATE-----\nAA\n-----END CERTIFICATE-----",
    "own/team.pem": cert,
  });
  await expect(get(url)).rejects.toThrow("SSL_CERT_FILE");
  expect((await get(url, { dir, env: { SSL_CERT_DIR: "absent:own" } })).status).toBe(200);
  expect((await get(url, { dir, env: { SSL_CERT_FILE: "own/team.pem" } })).status).toBe(200);
});

test("a SOCKS proxy is given the host's name", async () => {
  const port = await serve(() => [200]);
  let name = "";
  const proxy = createTcpServer(async (client) => {
    await once(client, "data");
    client.write(Buffer.of(5, 0));
    const [request] = await once(client, "data");
    name = request.toString("latin1", 5, 5 + request[4]);
    client.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    const upstream = connect(port, "127.0.0.1").on("error", () => client.destroy());
    client
      .on("error", () => upstream.destroy())
      .pipe(upstream)
      .pipe(client);
  });
  onTestFinished(() => void proxy.close());
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const env = { HTTP_PROXY: `socks5://127.0.0.1:${(proxy.address() as AddressInfo).port}` };
  expect([(await get("http://state.invalid/", { env })).status, name]).toEqual([200, "state.invalid"]);
});

test("on Windows, ~ and _netrc are in the user's profile", () => {
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32");
  onTestFinished(() => platform.mockRestore());
  const env = { USERPROFILE: scratch({ _netrc: "machine files.test login a password b" }), APPDATA: "/roaming" };
  expect(pathIn({ dir: ".", env }, "~/.aws/config")).toBe(`${env.USERPROFILE}/.aws/config`);
  expect(basicAuthorization(new URL("https://files.test"), env)).toBe("Basic YTpi");
});
