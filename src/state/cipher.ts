import { createCipheriv, createDecipheriv, pbkdf2Sync, randomBytes, type CipherGCMTypes } from "node:crypto";
import { fail, type Diagnostic } from "../base/diagnostic.js";
import { errorsOf, throwErrors } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import { parseJson } from "../config/json.js";
import type { Transform } from "./external-program.js";
import type { Stamp } from "./state.js";

/** How a key was derived, as OpenTofu stores it beside the encrypted data. */
type Derivation = Readonly<{ salt: string; iterations: number; hash_function: string; key_length: number }>;

/** What each key provider needs to find its key again, as JSON in base64, by the provider's `storedAs`. */
export type Metadata = Readonly<Record<string, unknown>>;

export type OwnKey = Readonly<{ key: Buffer; metadata: Metadata }>;

export interface Key {
  /** Asks any service for the key to write with, so that writing never waits and cannot fail for want of one. */
  prepare(): Promise<void>;
  /** What this run encrypts with, once it is prepared. */
  own(): OwnKey;
  /** Undefined when the metadata has nothing for this key. */
  keyFor(metadata: Metadata): Promise<Buffer | undefined>;
}

type Envelope = Readonly<{
  meta?: Metadata | null;
  encrypted_data?: unknown;
  encryption_version: unknown;
}>;

export type KeySettings = Readonly<{
  storedAs: string;
  secret: string | Key;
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
export class PassphraseKey implements Key {
  private readonly derived = new Map<string, Buffer>();
  private made: OwnKey | undefined;

  constructor(readonly settings: KeySettings) {}

  private derive(stored: string, derivation: Derivation, passphrase: string | Buffer): Buffer {
    const { salt, iterations, key_length, hash_function } = derivation;
    const make = (): Buffer =>
      pbkdf2Sync(passphrase, Buffer.from(salt, "base64"), iterations, key_length, hash_function);
    return getOrCreate(this.derived, stored, make);
  }

  async prepare(): Promise<void> {
    if (typeof this.settings.secret !== "string") await this.settings.secret.prepare();
  }

  /** One fresh salt for this key, and for each that it is chained to. */
  own(): OwnKey {
    if (this.made) return this.made;
    const { storedAs, secret, saltLength, iterations, hashFunction, keyLength } = this.settings;
    const salt = randomBytes(saltLength).toString("base64");
    const derivation: Derivation = { salt, iterations, hash_function: hashFunction, key_length: keyLength };
    const stored = Buffer.from(JSON.stringify(derivation)).toString("base64");
    const { key, metadata } = typeof secret === "string" ? { key: secret, metadata: {} } : secret.own();
    return (this.made = { key: this.derive(stored, derivation, key), metadata: { ...metadata, [storedAs]: stored } });
  }

  async keyFor(metadata: Metadata): Promise<Buffer | undefined> {
    const { storedAs, secret } = this.settings;
    const stored = metadata[storedAs];
    if (typeof stored !== "string") return undefined;
    const derivation = parseDerivation(stored);
    const passphrase = typeof secret === "string" ? secret : await secret.keyFor(metadata);
    return derivation && passphrase ? this.derive(stored, derivation, passphrase) : undefined;
  }
}

type AesMethod = Readonly<{ kind: "aes_gcm"; key: Key; aad?: Buffer }>;
type ExternalMethod = Readonly<{ kind: "external"; key?: Key; encrypt: Transform; decrypt: Transform }>;
export type Method = AesMethod | ExternalMethod | Readonly<{ kind: "unencrypted" }>;

const algorithm = (key: Buffer): CipherGCMTypes => `aes-${key.length * 8}-gcm` as CipherGCMTypes;

function envelopeOf(stored: Buffer): Envelope | undefined {
  if (!stored.includes('"encrypted_data"')) return undefined;
  const found = parseJson(stored.toString());
  return typeof found === "object" && found !== null && "encryption_version" in found ? found : undefined;
}

export function isEncrypted(stored: Buffer): boolean {
  return envelopeOf(stored) !== undefined;
}

function encrypt(method: AesMethod | ExternalMethod, plain: Buffer): Buffer {
  if (method.kind === "external") return method.encrypt(plain, method.key?.own().key);
  const { key } = method.key.own();
  const nonce = randomBytes(NONCE_LENGTH);
  const cipher = createCipheriv(algorithm(key), key, nonce);
  if (method.aad) cipher.setAAD(method.aad);
  return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

async function decrypt(method: AesMethod | ExternalMethod, envelope: Envelope): Promise<Buffer | undefined> {
  const key = await method.key?.keyFor(envelope.meta ?? {});
  if ((method.key && !key) || typeof envelope.encrypted_data !== "string") return undefined;
  const data = Buffer.from(envelope.encrypted_data, "base64");
  if (method.kind === "external") return method.decrypt(data, key);
  if (!key || !AES_KEY_LENGTHS.includes(key.length)) return undefined;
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
  private isTried = false;

  constructor(private readonly methods: readonly Method[]) {}

  get encrypts(): boolean {
    return this.methods[0]?.kind !== "unencrypted";
  }

  /** Call it before anything is changed that will have to be recorded. */
  async prepare(): Promise<void> {
    const [method] = this.methods;
    if (!method || method.kind === "unencrypted") return;
    await method.key?.prepare();
    if (method.kind === "external") return this.tryPrograms();
    // The length of a derived key is checked with its settings, which spares deriving it.
    if (!(method.key instanceof PassphraseKey) && !AES_KEY_LENGTHS.includes(method.key.own().key.length))
      fail("encryption-failed", "Invalid encryption key", "The aes_gcm method needs a key of 16, 24 or 32 bytes.");
  }

  /** A program that cannot give back what it was given would lose the state. */
  private async tryPrograms(): Promise<void> {
    const sample = Buffer.from(JSON.stringify({ sample: true }));
    this.isTried ||= (await this.open(this.seal(sample), "a sample")).plain.equals(sample);
    if (!this.isTried)
      fail("encryption-failed", "Invalid encryption method", "decrypt_command does not undo encrypt_command.");
  }

  /** One line of JSON, or `plain` itself when nothing is encrypted. The cipher must be prepared. */
  seal(plain: Buffer, stamp?: Stamp): Buffer {
    const [method] = this.methods;
    if (!method || method.kind === "unencrypted") return plain;
    return Buffer.from(
      JSON.stringify({
        serial: stamp?.serial,
        lineage: stamp?.lineage,
        meta: method.key?.own().metadata ?? {},
        encrypted_data: encrypt(method, plain).toString("base64"),
        encryption_version: ENVELOPE_VERSION,
      }),
    );
  }

  /** `name` says where the bytes came from, for errors. */
  async open(stored: Buffer, name: string): Promise<Opened> {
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
    // A service that refuses one key is no reason not to try the fallback.
    const refusals: Diagnostic[] = [];
    const note = (error: unknown): undefined => void refusals.push(...errorsOf(error));
    for (const [index, method] of this.methods.entries()) {
      const plain = method.kind === "unencrypted" ? undefined : await decrypt(method, envelope).catch(note);
      if (plain) return { plain, outdated: index > 0 };
    }
    throwErrors(refusals);
    const keys = Object.keys(envelope.meta ?? {}).join(", ");
    const cause = this.methods.some(({ kind }) => kind !== "unencrypted")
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
