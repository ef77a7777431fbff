// A provider registry, module registry and network mirror, written from the published protocols.
// It answers for the name HOST, which only its own proxy can reach.
import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execFile, execFileSync } from "node:child_process";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { crc32 } from "node:zlib";
import * as openpgp from "openpgp";
import { PLATFORM } from "../../src/install/platform.js";
import { tofu } from "../support/tools.js";

export const HOST = "registry.test";
export const FILES_HOST = "files.test";
export const OTHER_PLATFORM = "plan9_arm";
export const TOKEN = "the-token";

function pack(...fields: [size: 2 | 4, value: number][]) {
  return Buffer.concat(fields.map(([size, value]) => Buffer.from(Uint32Array.of(value).buffer, 0, size)));
}

/** An uncompressed zip. Unlike a real tool, it takes any name. */
export function zip(files: Record<string, string>) {
  const [entries, index]: Buffer[][] = [[], []];
  let offset = 0;
  for (const [path, text] of Object.entries(files)) {
    const [name, data] = [Buffer.from(path), Buffer.from(text)];
    const common = pack(
      [2, 20],
      [4, 0],
      [4, 0],
      [4, crc32(data)],
      [4, data.length],
      [4, data.length],
      [2, name.length],
      [2, 0],
    );
    index!.push(
      pack([4, 0x02014b50], [2, 0x314]),
      common,
      pack([4, 0], [2, 0], [4, 0o100755 * 65536], [4, offset]),
      name,
    );
    entries!.push(pack([4, 0x04034b50]), common, name, data);
    offset += 30 + name.length + data.length;
  }
  const [count, directory] = [Object.keys(files).length, Buffer.concat(index!)];
  const end = pack([4, 0x06054b50], [4, 0], [2, count], [2, count], [4, directory.length], [4, offset], [2, 0]);
  return Buffer.concat([...entries!, directory, end]);
}

export const sha256 = (data: Buffer) => createHash("sha256").update(data).digest("hex");

export const providerZip = (type: string, version: string) =>
  zip({ [`terraform-provider-${type}_v${version}`]: `${type} ${version}`, "docs/LICENSE": "text" });

export type Route = string | Buffer | object | ((request: IncomingMessage, response: ServerResponse) => void);

const listen = (server: Server) =>
  new Promise<number>((done) => server.listen(0, "127.0.0.1", () => done((server.address() as AddressInfo).port)));

export const newKey = () =>
  openpgp.generateKey({ userIDs: [{ name: "Publisher" }], type: "rsa", rsaBits: 2048, format: "object" });

export async function startRegistry(...otherNames: string[]) {
  const home = mkdtempSync(join(tmpdir(), "registry-"));
  const [keyFile, certificate] = [join(home, "key.pem"), join(home, "cert.pem")];
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${HOST}`.split(" ");
  const names = `subjectAltName=${[HOST, FILES_HOST, ...otherNames].map((name) => `DNS:${name}`).join()}`;
  execFileSync("openssl", [...request, "-addext", names, "-keyout", keyFile, "-out", certificate], { stdio: "pipe" });
  const signingKey = await newKey();
  const routes = new Map<string, Route>([
    ["/.well-known/terraform.json", { "providers.v1": "/p/", "modules.v1": "/m/" }],
  ]);
  const requests: { host?: string; path: string; authorization?: string }[] = [];

  const server = createSecureServer(
    { key: readFileSync(keyFile), cert: readFileSync(certificate) },
    (request, response) => {
      const path = request.url!.split("?")[0]!;
      const { host, authorization } = request.headers;
      requests.push({ host, path, authorization });
      const route = routes.get(path);
      if (/^\/[pm]\//.test(path) && authorization !== `Bearer ${TOKEN}`) response.writeHead(401).end();
      else if (!route) response.writeHead(404).end();
      else if (typeof route === "function") route(request, response);
      else if (typeof route === "string" || Buffer.isBuffer(route)) response.end(route);
      else response.setHeader("content-type", "application/json").end(JSON.stringify(route));
    },
  );
  const port = await listen(server);
  const proxy = createServer().on("connect", (_request, client) => {
    const upstream = connect(port, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    client
      .on("error", () => upstream.destroy())
      .pipe(upstream.on("error", () => client.destroy()))
      .pipe(client);
  });
  const proxyPort = await listen(proxy);

  async function publishProvider(type: string, versions: string[], signer = signingKey) {
    const platforms = [PLATFORM, OTHER_PLATFORM].map((name) => ({
      name,
      os: name.split("_")[0],
      arch: name.split("_")[1],
    }));
    const listed = versions.map((version) => ({ version, protocols: ["5.0"], platforms }));
    routes.set(`/p/acme/${type}/versions`, { versions: listed });
    routes.set(`/mirror/${HOST}/acme/${type}/index.json`, {
      versions: Object.fromEntries(versions.map((v) => [v, {}])),
    });
    for (const version of versions) {
      const base = `/files/${type}/${version}`;
      const archives: Record<string, object> = {};
      let sums = "";
      for (const { name, os, arch } of platforms) {
        const [path, archive] =
          name === PLATFORM
            ? [`${base}/zip`, providerZip(type, version)]
            : [`${base}/${name}`, providerZip(type, `${version}-${os}`)];
        const filename = `terraform-provider-${type}_${version}_${name}.zip`;
        sums += `${sha256(archive)}  ${filename}\n`;
        archives[name] = { url: path, hashes: [`zh:${sha256(archive)}`] };
        routes.set(path, archive).set(`/p/acme/${type}/${version}/download/${os}/${arch}`, {
          ...{ protocols: ["5.0"], os, arch, filename, shasum: sha256(archive) },
          download_url: `https://${FILES_HOST}${path}`,
          shasums_url: `${base}/sums`,
          shasums_signature_url: `${base}/sig`,
          signing_keys: { gpg_public_keys: [{ ascii_armor: signingKey.publicKey.armor() }] },
        });
      }
      const message = await openpgp.createMessage({ binary: Buffer.from(sums) });
      const signature = await openpgp.sign({
        message,
        signingKeys: signer.privateKey,
        detached: true,
        format: "binary",
      });
      routes.set(`${base}/sums`, sums).set(`${base}/sig`, Buffer.from(signature));
      routes.set(`/mirror/${HOST}/acme/${type}/${version}.json`, { archives });
    }
  }

  function publishModule(name: string, releases: Record<string, Record<string, string>>) {
    const versions = Object.keys(releases).map((version) => ({ version }));
    routes.set(`/m/acme/${name}/any/versions`, { modules: [{ versions }] });
    for (const [version, files] of Object.entries(releases)) {
      const location = `/files/${name}-${version}.zip`;
      routes.set(location, zip(files));
      routes.set(`/m/acme/${name}/any/${version}/download`, (_request, response) =>
        response.writeHead(204, { "x-terraform-get": location }).end(),
      );
    }
  }

  return {
    routes,
    requests,
    publishProvider,
    publishModule,
    env: (dir: string): Record<string, string> => ({
      PATH: process.env.PATH ?? "",
      HOME: dir,
      HTTPS_PROXY: `http://127.0.0.1:${proxyPort}`,
      SSL_CERT_FILE: certificate,
      TF_TOKEN_registry_test: TOKEN,
    }),
    close() {
      for (const each of [server, proxy]) each.close().closeAllConnections();
      rmSync(home, { recursive: true });
    },
  };
}

/** Rejects with what tofu said. It must not block, since the server runs in this process. */
export const runTofu = (dir: string, env: Record<string, string>, ...args: string[]) =>
  new Promise<string>((done, failed) =>
    execFile(tofu, args, { cwd: dir, env: { ...env, TF_CLI_ARGS: "-no-color" } }, (error, stdout, stderr) =>
      error ? failed(new Error(stderr)) : done(stdout),
    ),
  );
