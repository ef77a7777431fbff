// The digests of the configurations that a provider's binary has validated without a word, kept from run to run.
import { hash } from "node:crypto";
import { encodeMsgpack } from "../../values/msgpack-encode.js";
import type { Value } from "../../values/value.js";
import type { AcceptedConfigs } from "../provider.js";
import { readCached, writeCached } from "./disk-cache.js";

const digestOf = (type: string, config: Value): string =>
  hash("sha256", Buffer.concat([Buffer.from(`${type}\0`), encodeMsgpack(config, config.type)]), "base64");

export class CachedConfigs implements AcceptedConfigs {
  private readonly earlier: ReadonlySet<string>;
  private readonly used = new Set<string>();
  private hasNew = false;

  constructor(
    private readonly dir: string,
    private readonly key: string,
  ) {
    this.earlier = new Set(readCached(dir, key)?.toString().split("\n"));
  }

  has(type: string, config: Value): boolean {
    if (this.earlier.size === 0) return false;
    const digest = digestOf(type, config);
    if (this.earlier.has(digest)) this.used.add(digest);
    return this.earlier.has(digest);
  }

  add(type: string, config: Value): void {
    const digest = digestOf(type, config);
    this.used.add(digest);
    this.hasNew ||= !this.earlier.has(digest);
  }

  /** What this run did not use goes last, and is dropped in time. */
  save(): void {
    if (!this.hasNew) return;
    const kept = [...new Set([...this.used, ...this.earlier])].slice(
      0,
      Math.max(this.earlier.size, 2 * this.used.size),
    );
    writeCached(this.dir, this.key, Buffer.from(kept.join("\n")));
  }
}
