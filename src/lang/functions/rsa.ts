import { constants, createPrivateKey, privateDecrypt, type KeyObject } from "node:crypto";
import { refusal } from "./function.js";

const OPENSSH_KEY = /-----BEGIN OPENSSH PRIVATE KEY-----([^-]*)-----END/;
const OPENSSH_MAGIC = "openssh-key-v1\0";

/** The format that `ssh-keygen` writes by default, which Node does not read. */
function openSshKey(bytes: Buffer): KeyObject {
  let at = OPENSSH_MAGIC.length;
  const field = (): Buffer => bytes.subarray(at + 4, (at += 4 + bytes.readUInt32BE(at)));
  const [cipher] = [field(), field(), field()];
  at += 4; // The number of keys.
  field(); // The public key.
  at += 12; // The length of the private part, and two check numbers.
  if (String(cipher) !== "none" || String(field()) !== "ssh-rsa") throw new Error("not a plain RSA key");
  const integer = (): bigint => BigInt(`0x${field().toString("hex")}`);
  const [n, e, d, qi, p, q] = [integer(), integer(), integer(), integer(), integer(), integer()];
  const parts = Object.entries({ n, e, d, p, q, qi, dp: d % (p - 1n), dq: d % (q - 1n) }).map(([name, value]) => {
    const hex = value.toString(16);
    return [name, Buffer.from(hex.length % 2 ? `0${hex}` : hex, "hex").toString("base64url")] as const;
  });
  return createPrivateKey({ format: "jwk", key: { kty: "RSA", ...Object.fromEntries(parts) } });
}

function readKey(pem: string): KeyObject {
  try {
    const openSsh = OPENSSH_KEY.exec(pem)?.[1];
    // The empty passphrase keeps OpenSSL from asking for one on the terminal.
    return openSsh ? openSshKey(Buffer.from(openSsh, "base64")) : createPrivateKey({ key: pem, passphrase: "" });
  } catch {
    throw refusal("this is not an unencrypted RSA private key in PEM form", 1);
  }
}

/** RSA with PKCS #1 v1.5 padding. Node no longer removes that padding itself. */
export function rsaDecrypt(ciphertext: Buffer, pem: string): Buffer {
  const key = readKey(pem);
  const failure = refusal("the ciphertext cannot be decrypted with this key");
  let block: Buffer;
  try {
    block = privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, ciphertext);
  } catch {
    throw failure;
  }
  const paddingEnd = block.indexOf(0, 2);
  if (block[0] !== 0 || block[1] !== 2 || paddingEnd < 10) throw failure;
  return block.subarray(paddingEnd + 1);
}
