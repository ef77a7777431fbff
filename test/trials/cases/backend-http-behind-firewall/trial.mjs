// The state server is behind a web firewall that refuses any request without a User-Agent, as the common rule sets do.
// A destroy works there, as it does with the stock engines.
import { createServer, request } from "node:http";
import { listen } from "../../lib/daemon.mjs";
import { DESTROY, alive, build, same } from "../../lib/local.mjs";
import { startStateServer } from "../../lib/state-server.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const server = await startStateServer(t, { configure: false });
  const firewall = createServer((asked, answer) => {
    const { url, method, headers } = asked;
    if (!headers["user-agent"]) return answer.writeHead(403).end();
    asked.pipe(
      request(new URL(url, server.url), { method, headers }, (given) => given.pipe(answer.writeHead(given.statusCode))),
    );
  });
  const url = `http://127.0.0.1:${await listen(t, firewall)}/state`;
  Object.assign(t.env, { TF_HTTP_ADDRESS: url, TF_HTTP_LOCK_ADDRESS: url, TF_HTTP_UNLOCK_ADDRESS: url });
  await build(t);

  succeeded(await t.subject(DESTROY));

  same([alive(t), server.count(), server.lock], [[], 0, undefined], "alive, in state, and the lock");
}
