// Run in a project that has rewild installed. Prints what each SDK sent to a local server that refuses everything.
import { once } from "node:events";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { execFile } from "node:child_process";
import { pathToFileURL } from "node:url";
import { init } from "rewild/commands";

const installed = join(process.cwd(), "node_modules/rewild");
const filesIn = (folder) =>
  readdirSync(join(installed, "dist", folder)).map((name) => join(installed, "dist", folder, name));

// Each package is behind a getter, which sets it up.
for (const file of filesIn("vendor")) Object.values(createRequire(import.meta.url)(file));
for (const file of filesIn("library")) await import(pathToFileURL(file));

let seen;
const server = createServer((request, response) => {
  seen ??= request.headers.authorization.split(" ")[0];
  response.writeHead(403).end();
});
server.on("clientError", (error, socket) => {
  seen ??= /tester/.exec(error.rawPacket)?.[0];
  socket.destroy();
});
await once(server.listen(0, "127.0.0.1"), "listening");
const host = `127.0.0.1:${server.address().port}`;

const BACKENDS = {
  s3: {
    bucket: "b",
    key: "k",
    region: "us-east-1",
    access_key: "a",
    secret_key: "s",
    endpoint: `http://${host}`,
    use_path_style: true,
    skip_credentials_validation: true,
    skip_requesting_account_id: true,
    skip_metadata_api_check: true,
  },
  gcs: { bucket: "b", access_token: "t", storage_custom_endpoint: `http://${host}/storage/v1/` },
  kubernetes: { secret_suffix: "s", host: `http://${host}`, token: "t", insecure: true },
  pg: { conn_str: `postgres://tester@${host}/db?sslmode=disable` },
};

const ROUTES = {
  library: (dir) => init({ dir }),
  command: (cwd) => once(execFile(process.execPath, [join(installed, "bin/rewild.js"), "init"], { cwd }), "close"),
};

const sent = {};
for (const [name, settings] of Object.entries(BACKENDS)) {
  mkdirSync(name);
  writeFileSync(join(name, "main.tf.json"), JSON.stringify({ terraform: { backend: { [name]: settings } } }));
  sent[name] = [];
  for (const route of Object.values(ROUTES)) {
    seen = undefined;
    await route(name);
    sent[name].push(seen);
  }
}
server.close();
console.log(JSON.stringify(sent));
