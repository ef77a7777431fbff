// Keys, and OpenSSH's certificates (PROTOCOL.certkeys).
import { createPrivateKey, sign, verify } from "node:crypto";
import ssh2, { type ParsedKey } from "ssh2";
import { strings, uint32, WireReader } from "./wire.js";

export const CERTIFICATE_ENDING = "-cert-v01@openssh.com";

const HOST_CERTIFICATE = 2;

/** By the algorithm of a signature. `half` is the size of each of the two numbers in one of ECDSA. */
const ALGORITHMS = new Map<string, Readonly<{ hash: string | null; half?: number }>>([
  ["ssh-ed25519", { hash: null }],
  ["ecdsa-sha2-nistp256", { hash: "sha256", half: 32 }],
  ["ecdsa-sha2-nistp384", { hash: "sha384", half: 48 }],
  ["ecdsa-sha2-nistp521", { hash: "sha512", half: 66 }],
  ["rsa-sha2-256", { hash: "sha256" }],
  ["rsa-sha2-512", { hash: "sha512" }],
]);

export const CERTIFICATE_ALGORITHMS = [...ALGORITHMS.keys()].map((name) => name + CERTIFICATE_ENDING);

/** What a key of this type signs with. */
export const algorithmOf = (type: string): string => type.replace("ssh-rsa", "rsa-sha2-256");

export function parseKey(data: string | Buffer): ParsedKey | undefined {
  const key = ssh2.utils.parseKey(data);
  return key instanceof Error ? undefined : key;
}

/** The library does not read PKCS #8, which is how the tls provider writes keys. */
function fromPkcs8(pem: string): string {
  const key = createPrivateKey(pem);
  if (key.asymmetricKeyType !== "ed25519")
    return key.export({ type: key.asymmetricKeyType === "ec" ? "sec1" : "pkcs1", format: "pem" }).toString();
  const { x = "", d = "" } = key.export({ format: "jwk" });
  const [open, seed] = [Buffer.from(x, "base64url"), Buffer.from(d, "base64url")];
  const inner = [
    Buffer.alloc(8),
    strings("ssh-ed25519", open, Buffer.concat([seed, open]), ""),
    Buffer.of(1, 2, 3, 4, 5),
  ];
  const head = [Buffer.from("openssh-key-v1\0"), strings("none", "none", ""), uint32(1)];
  const body = Buffer.concat([...head, strings(strings("ssh-ed25519", open), Buffer.concat(inner))]);
  return `-----BEGIN OPENSSH PRIVATE KEY-----\n${body.toString("base64")}\n-----END OPENSSH PRIVATE KEY-----`;
}

/** Undefined for anything else, such as a key that needs a passphrase. */
export function parsePrivateKey(text: string): ParsedKey | undefined {
  const pem = text.trim().replaceAll("\r", "");
  try {
    const key = parseKey(pem.includes("BEGIN PRIVATE KEY") ? fromPkcs8(pem) : pem);
    return key?.isPrivateKey() ? key : undefined;
  } catch {
    return undefined;
  }
}

/** The bytes of a line such as `ssh-ed25519 AAAA… comment`. */
export function parsePublicLine(line: string): Buffer | undefined {
  const [, type = "", base64 = ""] = /(?:^|\s)((?:ssh|ecdsa)-\S+)\s+(AAAA\S+)/.exec(line) ?? [];
  const [blob, head] = [Buffer.from(base64, "base64"), strings(type)];
  return blob.subarray(0, head.length).equals(head) ? blob : undefined;
}

/** A number as SSH writes it: with no leading zero, unless it would then look negative. */
function signedNumber(bytes: Buffer): Buffer {
  const digits = bytes.subarray(bytes.findIndex(Boolean));
  return digits.readInt8() < 0 ? Buffer.concat([Buffer.of(0), digits]) : digits;
}

export function signWith(key: ParsedKey, data: Buffer): Buffer {
  const algorithm = algorithmOf(key.type);
  const { hash, half } = ALGORITHMS.get(algorithm) ?? {};
  const raw = sign(hash, data, { key: key.getPrivatePEM(), dsaEncoding: "ieee-p1363" });
  return strings(algorithm, half ? strings(...[raw.subarray(0, half), raw.subarray(half)].map(signedNumber)) : raw);
}

function isSignedBy(signer: Buffer, data: Buffer, signature: Buffer): boolean {
  const reader = new WireReader(signature);
  const [name, raw, key] = [reader.string().toString(), reader.string(), parseKey(signer)];
  const algorithm = ALGORITHMS.get(name);
  if (!key || !algorithm || key.type !== name.replace(/^rsa-.*/, "ssh-rsa")) return false;
  const { hash, half } = algorithm;
  const numbers = new WireReader(raw);
  const padded = (size: number): Buffer => Buffer.concat([Buffer.alloc(size), numbers.string()]).subarray(-size);
  const bytes = half ? Buffer.concat([padded(half), padded(half)]) : raw;
  return verify(hash, data, { key: key.getPublicPEM(), dsaEncoding: "ieee-p1363" }, bytes);
}

/** The key that a certificate vouches for, if one of the authorities made it for this host and for now. */
export function certifiedHostKey(
  certificate: Buffer,
  host: string,
  authorities: readonly Buffer[],
): Buffer | undefined {
  const reader = new WireReader(certificate);
  const type = reader.string().toString().replace(CERTIFICATE_ENDING, "");
  // A nonce comes before the key, a serial number before the kind, and an id before the names.
  const [, ...fields] = Array.from({ length: type === "ssh-ed25519" ? 2 : 3 }, () => reader.string());
  const [, kind, , names] = [reader.take(8), reader.uint32(), reader.string(), new WireReader(reader.string())];
  const [from, until] = [reader.take(8).readBigUInt64BE(), reader.take(8).readBigUInt64BE()];
  // Between these two are the extensions and a reserved field.
  const [conditions, , , signer] = [reader.string(), reader.string(), reader.string(), reader.string()];
  const signed = certificate.subarray(0, reader.at);
  // A certificate that names no host is good for all.
  let isForHost = names.done;
  while (!names.done) isForHost = names.string().toString().toLowerCase() === host.toLowerCase() || isForHost;
  const now = Date.now() / 1000;
  const applies = kind === HOST_CERTIFICATE && isForHost && from <= now && now < until && conditions.length === 0;
  const isTrusted = authorities.some((one) => one.equals(signer)) && isSignedBy(signer, signed, reader.string());
  return applies && isTrusted ? strings(type, ...fields) : undefined;
}
