import { present } from "../base/diagnostic.js";
import { isRecord, parseJson } from "../config/json.js";
import type { BlockSchema } from "../values/schema.js";
import type { Value } from "../values/value.js";
import type { Key, Metadata, OwnKey } from "./cipher.js";
/** A service that keeps a master key, such as AWS KMS. `stored` is the JSON that OpenTofu keeps beside the data. */
export interface KeyService {
  generate(): Promise<Readonly<{ key: Buffer; stored: object }>>;
  recover(stored: unknown): Promise<Buffer>;
}

export type KeyProviderDefinition = Readonly<{ schema: BlockSchema; open(settings: Value): Promise<KeyService> }>;

/** By type. A provider's code is loaded only when its key is needed. */
export type KeyProviders = ReadonlyMap<string, () => Promise<KeyProviderDefinition>>;

/** A run asks for one key to write with, and once for each key that it reads with. */
export class ServiceKey implements Key {
  private service: Promise<KeyService> | undefined;
  private making: Promise<void> | undefined;
  private made: OwnKey | undefined;
  private readonly known = new Map<string, Buffer>();

  constructor(
    private readonly storedAs: string,
    private readonly open: () => Promise<KeyService>,
  ) {}

  private async make(): Promise<void> {
    const { key, stored } = await (await (this.service ??= this.open())).generate();
    const text = Buffer.from(JSON.stringify(stored)).toString("base64");
    this.known.set(text, key);
    this.made = { key, metadata: { [this.storedAs]: text } };
  }

  prepare(): Promise<void> {
    return (this.making ??= this.make());
  }

  own(): OwnKey {
    return present(this.made, "the key to write with");
  }

  async keyFor(metadata: Metadata): Promise<Buffer | undefined> {
    const text = metadata[this.storedAs];
    if (typeof text !== "string") return undefined;
    const stored = parseJson(Buffer.from(text, "base64").toString());
    if (!this.known.has(text) && isRecord(stored))
      this.known.set(text, await (await (this.service ??= this.open())).recover(stored));
    return this.known.get(text);
  }
}
