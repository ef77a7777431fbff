// What state and a saved plan keep of the inputs that say where a provider acts: salted digests, cut short.
import { createHash, randomBytes, scrypt } from "node:crypto";
import { promisify } from "node:util";
import { formatProvider, shortSource, type ProviderAddress } from "../../addresses/provider.js";
import { getOrCreate, memoised } from "../../base/maps.js";
import { isRecord } from "../../config/json.js";
import type { Section } from "../../state/sections.js";
import type { ProviderInputs } from "./inputs.js";

export type ScopeRecord = Readonly<{
  salt: string;
  /** By the name of each input that was set. A digest begins with the name of its hash. */
  inputs: Readonly<Record<string, string>>;
  /** One digest of them all, if there were any. */
  credentials?: string;
}>;

/** By `scopeKey`. */
export type ScopeRecords = ReadonlyMap<string, ScopeRecord>;

/** Where a plan was made. `isProved` says that this is where all the provider's objects are, so state may record it. */
export type PlannedScope = Readonly<{ key: string; record: ScopeRecord; isProved: boolean }>;

const isText = (data: unknown): data is string => typeof data === "string";
const isTexts = (data: unknown): data is Readonly<Record<string, string>> =>
  isRecord(data) && Object.values(data).every(isText);

export const SCOPES: Section<ScopeRecord> = {
  name: "scopes",
  read(data) {
    if (!isRecord(data)) return undefined;
    const { salt, inputs, credentials } = data;
    const fits = isText(salt) && isTexts(inputs) && (credentials === undefined || isText(credentials));
    return fits ? { salt, inputs, credentials } : undefined;
  },
  write: ({ salt, inputs, credentials }) => ({
    salt,
    inputs: Object.fromEntries(Object.entries(inputs).sort()),
    credentials,
  }),
};

/** The same under either public registry. */
export const scopeKey: (address: ProviderAddress) => string = memoised((address) =>
  formatProvider({ ...address, source: shortSource(address.source) }),
);

export const newSalt = (): string => randomBytes(12).toString("base64url");

export type Hash = "sha256" | "scrypt";

export const hashOf = (digest: string): Hash => (digest.startsWith("scrypt:") ? "scrypt" : "sha256");

/** A secret's digest is so short that one guess in a million fits it, so a match does not give the secret away. */
const HEX_DIGITS: Readonly<Record<Hash, number>> = { sha256: 12, scrypt: 5 };

export type SlowHash = (value: string, salt: string, bytes: number) => Promise<Buffer>;

export const slowHash: SlowHash = promisify<string, string, number, Buffer>(scrypt);

/** Works each digest out once. The slow hash runs off the main thread. */
export class Digests {
  readonly #known = new Map<string, Promise<string>>();

  constructor(private readonly slow = slowHash) {}

  of(hash: Hash, salt: string, name: string, value: string): Promise<string> {
    return getOrCreate(this.#known, JSON.stringify([hash, salt, name, value]), async () => {
      const salted = `${salt}\0${name}\0`;
      const bytes =
        hash === "scrypt" ? await this.slow(value, salted, 16) : createHash(hash).update(salted).update(value).digest();
      return `${hash}:${bytes.toString("hex").slice(0, HEX_DIGITS[hash])}`;
    });
  }
}

const CREDENTIALS = "credentials";

function credentialsDigest(
  digests: Digests,
  salt: string,
  { credentials }: ProviderInputs,
): Promise<string> | undefined {
  return credentials === undefined ? undefined : digests.of("scrypt", salt, CREDENTIALS, credentials);
}

export async function recordOfInputs(digests: Digests, salt: string, inputs: ProviderInputs): Promise<ScopeRecord> {
  const places = [...inputs.places].map(
    async ([name, { text, mayBeSecret }]) =>
      [name, await digests.of(mayBeSecret ? "scrypt" : "sha256", salt, name, text)] as const,
  );
  const [credentials, ...digested] = await Promise.all([credentialsDigest(digests, salt, inputs), ...places]);
  return { salt, inputs: Object.fromEntries(digested), credentials };
}

/** The names of the inputs that were set, unset or changed since the record, among those that `count`. */
export async function changedPlaces(
  digests: Digests,
  { salt, inputs: recorded }: ScopeRecord,
  { places }: ProviderInputs,
  counts: (name: string) => boolean,
): Promise<string[]> {
  const names = [...new Set([...Object.keys(recorded), ...places.keys()])].filter(counts).sort();
  const same = await Promise.all(
    names.map(async (name) => {
      const [digest, input] = [recorded[name], places.get(name)];
      return digest && input && digest === (await digests.of(hashOf(digest), salt, name, input.text));
    }),
  );
  return names.filter((_, at) => !same[at]);
}

export async function sameCredentials(digests: Digests, record: ScopeRecord, inputs: ProviderInputs): Promise<boolean> {
  return record.credentials === (await credentialsDigest(digests, record.salt, inputs));
}
