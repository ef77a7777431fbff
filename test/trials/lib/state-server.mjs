// A server for the `http` backend, on loopback.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { listen } from "./daemon.mjs";

/**
 * Starts a server and returns its handle. Unless `configure` is false, `t.env` points the backend at it.
 * - `state`: the stored text. `count()`: how many managed objects it holds.
 * - `lock`: the holder's lock record, if any.
 * - `writes`: every accepted write, as `{ locked }`, which says whether it carried the holder's id. Writes without it are accepted too.
 * - `refuse()`: replace it to give a status code with which to refuse a write.
 */
export async function startStateServer(t, { configure = true } = {}) {
  const server = {
    writes: [],
    refuse: () => undefined,
    count: () =>
      (JSON.parse(server.state ?? "{}").resources ?? []).filter((r) => r.mode === "managed").flatMap((r) => r.instances)
        .length,
  };

  function answer({ method, url, headers }, body) {
    if (headers.authorization !== `Basic ${btoa("ci:backend-password")}`) return [401];
    if (method === "GET") return server.state ? [200, server.state] : [404];
    if (method === "LOCK") {
      if (server.lock) return [423, JSON.stringify(server.lock)];
      server.lock = JSON.parse(body);
    } else if (method === "UNLOCK") {
      const id = body && JSON.parse(body).ID;
      if (id && server.lock && id !== server.lock.ID) return [409, JSON.stringify(server.lock)];
      server.lock = undefined;
    } else if (method === "POST") {
      const status = server.refuse();
      if (status) return [status];
      server.writes.push({ locked: new URL(url, server.url).searchParams.get("ID") === server.lock?.ID });
      server.state = body;
    } else {
      return [405];
    }
    return [200];
  }

  const http = createServer((request, response) =>
    text(request)
      .then((body) => answer(request, body))
      .catch(() => [400])
      .then(([status, body]) => response.writeHead(status).end(body)),
  );
  server.url = `http://127.0.0.1:${await listen(t, http)}/state`;
  Object.assign(t.env, { TF_HTTP_USERNAME: "ci", TF_HTTP_PASSWORD: "backend-password" });
  if (configure)
    Object.assign(t.env, {
      TF_HTTP_ADDRESS: server.url,
      TF_HTTP_LOCK_ADDRESS: server.url,
      TF_HTTP_UNLOCK_ADDRESS: server.url,
    });
  return server;
}
