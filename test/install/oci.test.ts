import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { init } from "../../src/commands.js";
import { PLATFORM } from "../../src/install/platform.js";
import { hcl, scratch, type Files } from "../config/support.js";
import { FILES_HOST, HOST, providerZip, runTofu, sha256, startRegistry, zip } from "./registry.js";

const [MANIFEST, INDEX] = ["manifest", "index"].map((kind) => `application/vnd.oci.image.${kind}.v1+json`) as [
  string,
  string,
];
const LOGIN = Buffer.from("ann:pass:word").toString("base64");
const DOCKER = { ".docker/config.json": JSON.stringify({ auths: { [HOST]: { auth: LOGIN } } }) };
let registry: Awaited<ReturnType<typeof startRegistry>>;
let moduleDigest: string;

function serve(path: string, status: number, headers: object, body: Buffer | string = "") {
  registry.routes.set(path, (request: IncomingMessage, response: ServerResponse) => {
    const challenge = `Bearer realm="https://${HOST}/token",service="${HOST}"`;
    if (request.headers.authorization !== "Bearer to-pull")
      response.writeHead(401, { "www-authenticate": challenge }).end();
    else response.writeHead(status, { ...headers, "content-length": body.length }).end(body);
  });
}

function pushManifest(repository: string, mediaType: string, artifactType: string, content: object, tag?: string) {
  const body = Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType, artifactType, ...content }));
  const digest = `sha256:${sha256(body)}`;
  const headers = { "content-type": mediaType, "docker-content-digest": digest };
  for (const name of [digest, tag]) serve(`/v2/${repository}/manifests/${name}`, 200, headers, body);
  return { mediaType, artifactType, digest, size: body.length };
}

/** Blobs come from another host, as they do at most registries. */
function pushArchive(repository: string, artifactType: string, archive: Buffer, tag?: string) {
  const digest = `sha256:${sha256(archive)}`;
  serve(`/v2/${repository}/blobs/${digest}`, 307, { location: `https://${FILES_HOST}/blobs/${repository}/${digest}` });
  registry.routes.set(`/blobs/${repository}/${digest}`, archive);
  const layers = [{ mediaType: "archive/zip", digest, size: archive.length }];
  return pushManifest(repository, MANIFEST, artifactType, { layers }, tag);
}

beforeAll(async () => {
  registry = await startRegistry();
  registry.routes.set("/token", async (request: IncomingMessage, response: ServerResponse) => {
    const isKnown =
      request.headers.authorization === `Basic ${LOGIN}` || (await text(request)).includes("refresh_token=again");
    response.writeHead(isKnown ? 200 : 401).end('{"token": "to-pull"}');
  });
  const [module, archive] = ["application/vnd.opentofu.modulepkg", zip({ "main.tf": "", "inner/main.tf": "" })];
  moduleDigest = pushArchive("acme/net", module, archive, "latest").digest;
  pushArchive("acme/image", "application/other", archive, "latest");
  pushArchive("acme/swapped", module, archive, "latest");
  registry.routes.set(`/blobs/acme/swapped/sha256:${sha256(archive)}`, zip({ "main.tf": "# other" }));

  const [os, architecture] = PLATFORM.split("_");
  const target = pushArchive("m/acme/thing", "application/vnd.opentofu.provider-target", providerZip("thing", "1.1.0"));
  const manifests = [{ ...target, platform: { os, architecture } }];
  pushManifest("m/acme/thing", INDEX, "application/vnd.opentofu.provider", { manifests }, "1.1.0");
  serve("/v2/m/acme/thing/tags/list", 200, { link: '</v2/more>; rel="next"' }, '{"tags": ["1.0.0", "latest"]}');
  serve("/v2/", 200, {});
  serve("/v2/more", 200, {}, '{"tags": ["1.1.0"]}');
});
afterAll(() => registry.close());

const calling = (source: string, name = "m") => hcl(`module "${name}" { source = "oci://${HOST}/${source}" }`);

async function codesOf(files: Files) {
  const dir = scratch(files);
  for (const name of Object.keys(files)) chmodSync(join(dir, name), 0o700);
  const { diagnostics } = await init({ dir, env: { ...registry.env(dir), PATH: `${dir}:${process.env.PATH}` } });
  expect(JSON.stringify(diagnostics.map(({ detail }) => detail))).not.toContain("hunter2");
  return diagnostics.map(({ code }) => code);
}

test("modules and providers come from OCI repositories as they do for tofu, and no token reaches the blobs' host", async () => {
  const files = {
    ...DOCKER,
    "main.tf": calling("acme/net") + calling(`acme/net//inner?digest=${moduleDigest}`, "n"),
    "providers.tf": hcl(`terraform { required_providers { thing = { source = "acme/thing" } } }`),
    ".tofurc": `provider_installation {\n oci_mirror {\n repository_template = "${HOST}/m/\${namespace}/\${type}"\n include = ["*/*"]\n}\n}`,
  };
  const [ours, theirs] = [scratch(files), scratch(files)];
  expect((await init({ dir: ours, env: registry.env(ours) })).diagnostics).toEqual([]);
  expect(registry.requests.filter(({ host, authorization }) => host === FILES_HOST && authorization)).toEqual([]);
  await runTofu(theirs, registry.env(theirs), "init");
  const written = (dir: string) => [
    readFileSync(join(dir, ".terraform.lock.hcl"), "utf8").replace(/^#.*\n/gm, ""),
    new Set(JSON.parse(readFileSync(join(dir, ".terraform/modules/modules.json"), "utf8")).Modules),
  ];
  expect(written(ours)).toEqual(written(theirs));
});

const login = (prefix: string, password: string) =>
  `oci_credentials "${prefix}" { username = "ann" password = "${password}" }\n`;

test.each<[string, Files, string[]]>([
  [
    "the closest block",
    { ".tofurc": login(HOST, "hunter2") + login(`${HOST}/acme`, "pass:word") + login(`${HOST}/acme/ne`, "no") },
    [],
  ],
  ["a block before Docker's file", { ...DOCKER, ".tofurc": login(HOST, "hunter2") }, ["install-failed"]],
  [
    "no file, when told so",
    { ...DOCKER, ".tofurc": "oci_default_credentials { discover_ambient_credentials = false }" },
    ["install-failed"],
  ],
  [
    "a helper's refresh token",
    {
      ".docker/config.json": JSON.stringify({ auths: { [HOST]: {} }, credsStore: "own" }),
      "docker-credential-own": `#!/bin/sh\n[ "$(cat)" = https://${HOST} ] && echo '{"Username": "<token>", "Secret": "again"}'`,
    },
    [],
  ],
])("the sign-in is %s", async (_name, files, codes) => {
  expect(await codesOf({ ...files, "main.tf": calling("acme/net?tag=latest") })).toEqual(codes);
});

test.each([
  ["acme/swapped", "untrusted-package"],
  ["acme/image", "install-failed"],
  ["acme/net?tag=absent", "install-failed"],
  ["acme/net?tag=../../net/manifests/latest", "install-failed"],
  ["acme/net?tag=latest&digest=sha256:00", "unsupported"],
])("%s is refused", async (source, code) => {
  expect(await codesOf({ ...DOCKER, "main.tf": calling(source) })).toEqual([code]);
});

test("a mirror's template must tell providers apart", async () => {
  const mirror = `provider_installation { oci_mirror { repository_template = "${HOST}/\${type}" } }`;
  expect(await codesOf({ "main.tf": "", ".tofurc": mirror })).toEqual(["invalid-configuration"]);
});
