import { createCipheriv, createDecipheriv, pbkdf2Sync, randomBytes, type CipherGCMTypes } from "node:crypto";
import { fail } from "../base/diagnostic.js";
import { parseJson } from "../config/json.js";
import type { Stamp } from "./state.js";

/** How a key was derived, as OpenTofu stores it beside the encrypted data. */
type Derivation = Readonly<{ salt: string; iterations: number; hash_function: string; key_length: number }>;

/** Base64 of each key's derivation as JSON, by the key's `storedAs`. */
type Metadata = Readonly<Record<string, unknown>>;

type Envelope = Readonly<{
  meta?: Metadata | null;
  encrypted_data?: unknown;
  encryption_version: unknown;
}>;

export type KeySettings = Readonly<{
  storedAs: string;
  secret: string | PassphraseKey;
  keyLength: number;
  iterations: number;
  hashFunction: string;
  saltLength: number;
}>;

export const HASH_FUNCTIONS: readonly string[] = ["sha256", "sha512"];
export const AES_KEY_LENGTHS: readonly number[] = [16, 24, 32];
/** A damaged file must not be able to ask for hours of work. */
export const MAX_ITERATIONS = 100_000_000;
export const MAX_KEY_LENGTH = 1024;

const ENVELOPE_VERSION = "v0";
const NONCE_LENGTH = 12;
const TAG_LENGTH = 16;

function parseDerivation(stored: string): Derivation | undefined {
  const found = (parseJson(Buffer.from(stored, "base64").toString()) ?? {}) as Record<keyof Derivation, unknown>;
  const within = (value: unknown, most: number): boolean =>
    Number.isInteger(value) && Number(value) > 0 && Number(value) <= most;
  const valid =
    typeof found.salt === "string" &&
    HASH_FUNCTIONS.some((name) => name === found.hash_function) &&
    within(found.iterations, MAX_ITERATIONS) &&
    within(found.key_length, MAX_KEY_LENGTH);
  return valid ? (found as Derivation) : undefined;
}

/** The `pbkdf2` key provider. Deriving is slow on purpose, so each salt is derived once. */
export class PassphraseKey {
  private readonly derived = new Map<string, Buffer>();
  private own: Metadata | undefined;

  constructor(readonly settings: KeySettings) {}

  /** What this run encrypts with: one fresh salt for this key, and for each that it is chained to. */
  metadata(): Metadata {
    if (this.own) return this.own;
    const { storedAs, secret, saltLength, iterations, hashFunction, keyLength } = this.settings;
    const salt = randomBytes(saltLength).toString("base64");
    const derivation: Derivation = { salt, iterations, hash_function: hashFunction, key_length: keyLength };
    const chained = typeof secret === "string" ? {} : secret.metadata();
    this.own = { ...chained, [storedAs]: Buffer.from(JSON.stringify(derivation)).toString("base64") };
    return this.own;
  }

  keyFor(metadata: Metadata): Buffer | undefined {
    const { storedAs, secret } = this.settings;
    const stored = metadata[storedAs];
    if (typeof stored !== "string") return undefined;
    let key = this.derived.get(stored);
    if (key) return key;
    const derivation = parseDerivation(stored);
    const passphrase = typeof secret === "string" ? secret : secret.keyFor(metadata);
    if (!derivation || !passphrase) return undefined;
    const { salt, iterations, key_length, hash_function } = derivation;
    key = pbkdf2Sync(passphrase, Buffer.from(salt, "base64"), iterations, key_length, hash_function);
    this.derived.set(stored, key);
    return key;
  }
}

type AesMethod = Readonly<{ kind: "aes_gcm"; key: PassphraseKey; aad?: Buffer }>;
export type Method = AesMethod | Readonly<{ kind: "unencrypted" }>;

const algorithm = (key: Buffer): CipherGCMTypes => `aes-${key.length * 8}-gcm` as CipherGCMTypes;

function envelopeOf(stored: Buffer): Envelope | undefined {
  if (!stored.includes('"encrypted_data"')) return undefined;
  const found = parseJson(stored.toString());
  return typeof found === "object" && found !== null && "encryption_version" in found ? found : undefined;
}

export function isEncrypted(stored: Buffer): boolean {
  return envelopeOf(stored) !== undefined;
}

function decrypt(method: AesMethod, envelope: Envelope): Buffer | undefined {
  const key = method.key.keyFor(envelope.meta ?? {});
  if (!key || !AES_KEY_LENGTHS.includes(key.length) || typeof envelope.encrypted_data !== "string") return undefined;
  const data = Buffer.from(envelope.encrypted_data, "base64");
  if (data.length < NONCE_LENGTH + TAG_LENGTH) return undefined;
  const decipher = createDecipheriv(algorithm(key), key, data.subarray(0, NONCE_LENGTH));
  if (method.aad) decipher.setAAD(method.aad);
  decipher.setAuthTag(data.subarray(-TAG_LENGTH));
  const plain = decipher.update(data.subarray(NONCE_LENGTH, -TAG_LENGTH));
  try {
    decipher.final();
    return plain;
  } catch {
    return undefined;
  }
}

/** `outdated` says that a fallback opened it, so it should be written again. */
export type Opened = Readonly<{ plain: Buffer; outdated: boolean }>;

/** OpenTofu's encryption of one kind of file. The first method writes; any of them may read. */
export class Cipher {
  constructor(private readonly methods: readonly Method[]) {}

  get encrypts(): boolean {
    return this.methods[0]?.kind === "aes_gcm";
  }

  /** One line of JSON, or `plain` itself when nothing is encrypted. */
  seal(plain: Buffer, stamp?: Stamp): Buffer {
    const [method] = this.methods;
    if (method?.kind !== "aes_gcm") return plain;
    const meta = method.key.metadata();
    const key = method.key.keyFor(meta);
    if (!key) throw new Error("a key cannot be derived from its own settings");
    const nonce = randomBytes(NONCE_LENGTH);
    const cipher = createCipheriv(algorithm(key), key, nonce);
    if (method.aad) cipher.setAAD(method.aad);
    const data = Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
    return Buffer.from(
      JSON.stringify({
        serial: stamp?.serial,
        lineage: stamp?.lineage,
        meta,
        encrypted_data: data.toString("base64"),
        encryption_version: ENVELOPE_VERSION,
      }),
    );
  }

  /** `name` says where the bytes came from, for errors. */
  open(stored: Buffer, name: string): Opened {
    const envelope = envelopeOf(stored);
    if (!envelope) {
      if (this.methods.some(({ kind }) => kind === "unencrypted")) return { plain: stored, outdated: this.encrypts };
      fail(
        "encryption-failed",
        "Encryption expected",
        `The configuration asks for encryption, but ${name} is not encrypted, or is damaged. ` +
          'To encrypt a plain one, add a fallback block whose method is of the type "unencrypted".',
      );
    }
    if (envelope.encryption_version !== ENVELOPE_VERSION) {
      fail(
        "encryption-failed",
        "Unsupported encryption format",
        `${name} is not encrypted in OpenTofu's format ${ENVELOPE_VERSION}.`,
      );
    }
    for (const [index, method] of this.methods.entries()) {
      const plain = method.kind === "aes_gcm" ? decrypt(method, envelope) : undefined;
      if (plain) return { plain, outdated: index > 0 };
    }
    const keys = Object.keys(envelope.meta ?? {}).join(", ");
    const cause = this.methods.some(({ kind }) => kind === "aes_gcm")
      ? "no configured method opens it: the passphrase or the key provider's name differs, or the data is damaged"
      : "no key is configured for it. Give one in an encryption block or in TF_ENCRYPTION";
    return fail(
      "encryption-failed",
      "Decryption failed",
      `${name} is encrypted${keys && ` with ${keys}`}, and ${cause}.`,
    );
  }
}

export const NO_ENCRYPTION = new Cipher([{ kind: "unencrypted" }]);
