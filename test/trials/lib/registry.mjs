// A provider registry on loopback, with one signed release of one provider that can be installed but not run.
import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { listen } from "./daemon.mjs";

const ARCH = process.arch === "x64" ? "amd64" : process.arch;
const DAY = 86_400;
const RSA = 1;
const SHA256 = 8;

const join8 = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const big = (size, value) => Buffer.from(value.toString(16).padStart(size * 2, "0"), "hex");
const little = (size, value) => big(size, value).reverse();
const daysAgo = (days) => big(4, Math.floor(Date.now() / 1000) - days * DAY);
const sha256 = (bytes) => createHash("sha256").update(bytes).digest();

/** A zip archive of one stored file. */
function zip(name, content) {
  const entry = join8(
    little(2, 20),
    little(6, 0),
    little(2, 33),
    little(4, crc32(content)),
    little(4, content.length),
    little(4, content.length),
    little(2, name.length),
    little(2, 0),
  );
  const file = join8("PK\x03\x04", entry, name, content);
  const index = join8("PK\x01\x02", [20, 3], entry, little(6, 0), little(4, 0o100755 * 2 ** 16), little(4, 0), name);
  return join8(
    file,
    index,
    "PK\x05\x06",
    little(4, 0),
    little(2, 1),
    little(2, 1),
    little(4, index.length),
    little(4, file.length),
    little(2, 0),
  );
}

/** A version 4 OpenPGP key (RFC 4880), as `{ armored, signFile(bytes, days ago) }`. */
function makeKey({ madeDaysAgo, validDays }) {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const packet = (tag, body) => join8([0xc0 | tag, 255], big(4, body.length), body);
  const field = (type, body) => join8([body.length + 1, type], body);
  function integer(bytes) {
    const digits = bytes.subarray(bytes.findIndex(Boolean));
    return join8(big(2, digits.length * 8 - (Math.clz32(digits[0]) - 24)), digits);
  }
  const { n, e } = publicKey.export({ format: "jwk" });
  const key = join8([4], daysAgo(madeDaysAgo), [RSA], ...[n, e].map((text) => integer(Buffer.from(text, "base64url"))));
  const framedKey = join8([0x99], big(2, key.length), key);
  const keyId = createHash("sha1").update(framedKey).digest().subarray(-8);

  function signature(type, subject, days, ...more) {
    const fields = join8(field(2, daysAgo(days)), field(16, keyId), ...more);
    const head = join8([4, type, RSA, SHA256], big(2, fields.length), fields);
    const signed = join8(subject, head, [4, 255], big(4, head.length));
    return packet(2, join8(head, [0, 0], sha256(signed).subarray(0, 2), integer(sign("sha256", signed, privateKey))));
  }

  const user = Buffer.from("Releases <releases@site.example>");
  const expiry = validDays ? [field(9, big(4, validDays * DAY))] : [];
  const binding = signature(
    0x13,
    join8(framedKey, [0xb4], big(4, user.length), user),
    madeDaysAgo,
    field(27, [3]),
    ...expiry,
  );
  const text = join8(packet(6, key), packet(13, user), binding)
    .toString("base64")
    .replace(/.{1,64}/g, "$&\n");
  return {
    armored: `-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n${text}-----END PGP PUBLIC KEY BLOCK-----\n`,
    signFile: (bytes, days) => signature(0, bytes, days),
  };
}

/**
 * Serves `registry.site.example/acme/thing` 1.0.0, and points `t.env` at it. The handle's `sums` may be replaced.
 * - `key`: `{ madeDaysAgo, validDays }` of the key that the registry lists. `signedDaysAgo`: when the release was signed.
 * - `tls`: `{ key, cert }`, to speak HTTPS.
 */
export async function startRegistry(t, { key = { madeDaysAgo: 30 }, signedDaysAgo = 1, tls } = {}) {
  const filename = `terraform-provider-thing_1.0.0_linux_${ARCH}.zip`;
  const archive = zip("terraform-provider-thing_v1.0.0", Buffer.from("#!/bin/sh\nexit 1\n"));
  const shasum = sha256(archive).toString("hex");
  const signer = makeKey(key);
  const registry = { hash: `zh:${shasum}`, sums: `${shasum}  ${filename}\n` };
  const signature = signer.signFile(registry.sums, signedDaysAgo);
  const platform = { os: "linux", arch: ARCH };
  const release = {
    ...platform,
    protocols: ["6.0"],
    filename,
    shasum,
    download_url: "/files/package.zip",
    shasums_url: "/files/sums",
    shasums_signature_url: "/files/sums.sig",
    signing_keys: { gpg_public_keys: [{ ascii_armor: signer.armored }] },
  };

  function answer({ url }, response) {
    const body = {
      "/v1/acme/thing/versions": JSON.stringify({
        versions: [{ version: "1.0.0", protocols: ["6.0"], platforms: [platform] }],
      }),
      [`/v1/acme/thing/1.0.0/download/linux/${ARCH}`]: JSON.stringify(release),
      "/files/package.zip": archive,
      "/files/sums": registry.sums,
      "/files/sums.sig": signature,
    }[url];
    response.writeHead(body ? 200 : 404, { "content-length": body?.length ?? 0 }).end(body);
  }

  const port = await listen(t, tls ? createSecureServer(tls, answer) : createServer(answer));
  t.env.TF_CLI_CONFIG_FILE = join(t.root, "registry.tfrc");
  const address = `${tls ? "https" : "http"}://127.0.0.1:${port}/v1/`;
  writeFileSync(
    t.env.TF_CLI_CONFIG_FILE,
    `host "registry.site.example" {\n  services = { "providers.v1" = "${address}" }\n}\n`,
  );
  return registry;
}
