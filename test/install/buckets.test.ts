import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createServer } from "node:http";
import { beforeAll, expect, test } from "vitest";
import { getModules } from "../../src/commands.js";
import { parseS3Address } from "../../src/install/sources/s3.js";
import { standInForMachine } from "../backends/machine.js";
import { hcl, scratch } from "../config/support.js";
import { answering, servers, type Answer, type Asked } from "../support/servers.js";
import { HOST, runTofu, startRegistry, zip } from "./registry.js";

const running = servers();
const machine = standInForMachine(running);
const OBJECTS = new Map([
  ["a b.zip", zip({ "inner/main.tf": "# packed" })],
  ...["net/inner/", "net/inner/main.tf", "net/other.tf", "network/broken.tf", "out/../up.tf"].map(
    (key) => [key, Buffer.from(key === "net/inner/main.tf" ? "# loose" : "")] as const,
  ),
]);
const keysUnder = (url: URL) => [...OBJECTS.keys()].filter((key) => key.startsWith(url.searchParams.get("prefix")!));

function s3Answer({ url, headers }: Asked): Answer {
  if (!headers.authorization?.includes("Credential=id/"))
    return [403, Buffer.from("<Error><Code>AccessDenied</Code></Error>")];
  const key = decodeURIComponent(url.pathname.replace(/^\/modules\/?/, ""));
  if (key) return [200, OBJECTS.get(key)];
  const contents = keysUnder(url).map((found) => `<Contents><Key>${found}</Key><Size>1</Size></Contents>`);
  return [200, Buffer.from(`<ListBucketResult>${contents.join("")}</ListBucketResult>`)];
}

let s3: string;
beforeAll(
  async () => void (s3 = `s3::http://127.0.0.1:${await running.listen(createServer(answering(s3Answer)))}/modules`),
);

async function get(source: string, env: Record<string, string> = {}) {
  const dir = scratch(hcl(`module "m" { source = "${source}" }`));
  const { diagnostics } = await getModules({ dir, env: { ...machine.env, HOME: dir, ...env } });
  const file = join(dir, ".terraform/modules/m/inner/main.tf");
  return { dir, diagnostics, text: existsSync(file) ? readFileSync(file, "utf8") : undefined };
}

const KEYS = { AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "very-secret" };

test.each([
  ["a%20b.zip//inner", "# packed"],
  ["net//inner", "# loose"],
])("%s comes from S3, and tofu takes it as installed", async (path, expected) => {
  const { dir, diagnostics, text } = await get(`${s3}/${path}`, KEYS);
  expect([diagnostics, text]).toEqual([[], expected]);
  await runTofu(dir, { HOME: dir }, "validate");
});

test("keys in an S3 source win, and are not shown", async () => {
  const { diagnostics } = await get(`${s3}/net?aws_access_key_id=other&aws_access_key_secret=hunter2`, KEYS);
  expect(diagnostics).toMatchObject([
    { code: "install-failed", detail: expect.stringMatching(/^(?!.*hunter2).*AccessDenied/) },
  ]);
});

test.each([
  ["out", "leads outside"],
  ["absent", "holds nothing"],
])("the folder %s is refused", async (path, why) => {
  expect((await get(`${s3}/${path}`, KEYS)).diagnostics[0]?.detail).toContain(why);
});

test.each([
  ["s3.amazonaws.com/b/k/m.zip", "b", "us-east-1"],
  ["s3-eu-west-1.amazonaws.com/b/k/m.zip", "b", "eu-west-1"],
  ["s3.eu-west-1.amazonaws.com/b/k/m.zip", "b", "eu-west-1"],
  ["a.b.s3.cn-north-1.amazonaws.com.cn/k/m.zip", "a.b", "cn-north-1"],
  ["store.test/b/k/m.zip?region=here", "b", "here"],
])("%s is in the bucket %s of %s", (address, bucket, region) => {
  expect(parseS3Address(new URL(`https://${address}`))).toMatchObject({ bucket, region, key: "k/m.zip" });
});

test("an archive and a folder come from Cloud Storage, with the user's token", async ({ onTestFinished }) => {
  const registry = await startRegistry("storage.googleapis.com");
  onTestFinished(registry.close);
  const objects = "/storage/v1/b/modules/o";
  for (const [key, content] of OBJECTS) registry.routes.set(`${objects}/${encodeURIComponent(key)}`, content);
  const pageOf = ({ url }: Asked): Answer => {
    const at = Number(url.searchParams.get("pageToken"));
    const [name, next] = keysUnder(url).slice(at);
    return [200, { items: [{ name }], nextPageToken: next && `${at + 1}` }];
  };
  registry.routes.set(objects, answering(pageOf));
  const env = { ...registry.env(running.dir), GOOGLE_OAUTH_ACCESS_TOKEN: "of-the-user" };
  expect((await get("gcs::https://www.googleapis.com/storage/v1/modules/a%20b.zip", env)).text).toBe("# packed");
  expect((await get("www.googleapis.com/storage/v1/modules/net", env)).text).toBe("# loose");
  expect(new Set(registry.requests.map(({ authorization }) => authorization))).toEqual(new Set(["Bearer of-the-user"]));
  expect((await get(`gcs::https://${HOST}/storage/v1/modules/net`, env)).diagnostics[0]?.code).toBe("unsupported");
});

test("Mercurial is given the revision as one word", async () => {
  const PATH = scratch({ hg: '#!/bin/sh\n/bin/mkdir -p "$6/inner"; echo "# $1 $3 $5" > "$6/inner/main.tf"' });
  chmodSync(join(PATH, "hg"), 0o700);
  expect((await get("hg::https://hg.test/net?rev=--config=x", { PATH })).text).toBe(
    "# clone --updaterev=--config=x https://hg.test/net\n",
  );
});
