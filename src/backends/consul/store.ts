import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { parseJson, textField, textsField } from "../../config/json.js";
import type { ForeignLock, LockAttempt, LockInfo, StateStore } from "../backend.js";
import { DELETE, LOCK, md5, READ, refuseUnlock, UNLOCK, WRITE, type Calls } from "../remote.js";
import { asJson, keyPath, type ConsulClient, type Entry } from "./client.js";
import { SessionLock } from "./lock.js";

/** Consul's default limit for a value, and for a whole transaction, in which a value is base64. */
const CHUNK_BYTES = 512 * 1024;
const INLINE_BYTES = 360 * 1024;
const GZIP_FIRST_BYTE = 0x1f;

type Options = Readonly<{ gzip: boolean; lock: boolean }>;

/** What the key holds in place of a state that is too large for it. */
function chunkListIn(entry: Entry | undefined): { hash: string; keys: string[] } | undefined {
  const data = entry && parseJson(entry.value.toString());
  const hash = textField(data, "current-hash");
  return hash ? { hash, keys: textsField(data, "chunks") } : undefined;
}

export class ConsulStore implements StateStore {
  readonly location: string;
  readonly sessionLock: SessionLock;
  private readonly folder: string;

  constructor(
    private readonly client: ConsulClient,
    private readonly calls: Calls,
    private readonly key: string,
    private readonly options: Options,
  ) {
    this.location = client.locate(key);
    this.folder = key.replace(/\/+$/, "");
    this.sessionLock = new SessionLock(client, this.folder);
  }

  read(): Promise<Buffer | undefined> {
    return this.calls.run(READ, this.location, async () => {
      const entry = await this.client.get(this.key);
      if (!entry?.value.length) return undefined;
      const list = chunkListIn(entry);
      const stored = list ? await this.readChunks(list.keys) : entry.value;
      const content = stored[0] === GZIP_FIRST_BYTE ? await promisify(gunzip)(stored) : stored;
      if (list && md5(content).toString("hex") !== list.hash) throw new Error("its chunks do not match their hash");
      return content;
    });
  }

  write(content: Buffer): Promise<void> {
    const { client, key: Key, sessionLock } = this;
    return this.calls.run(WRITE, this.location, async () => {
      const before = await client.get(Key);
      const hash = md5(content).toString("hex");
      const packed = this.options.gzip ? await promisify(gzip)(content) : content;
      const value = packed.length > INLINE_BYTES ? await this.writeChunks(packed, hash) : packed;
      const fence = sessionLock.session
        ? [{ Verb: "check-session", Key: sessionLock.key, Session: sessionLock.session }]
        : [];
      await client.transact([
        ...fence,
        { Verb: "cas", Key, Value: value.toString("base64"), Index: before?.index ?? 0 },
      ]);
      const old = chunkListIn(before);
      // The state is saved whether or not its old chunks go.
      if (old && old.hash !== hash) await Promise.allSettled([this.deleteChunks(old.hash)]);
    });
  }

  lock(info: LockInfo): Promise<LockAttempt> {
    if (!this.options.lock) return Promise.resolve({ kind: "locked" });
    return this.calls.run(LOCK, this.location, () => this.sessionLock.take(info));
  }

  async holdsLock(): Promise<boolean> {
    if (!this.options.lock) return true;
    const holder = await this.calls.run(LOCK, this.location, () => this.sessionLock.holder());
    return holder !== undefined && holder === this.sessionLock.session;
  }

  async unlock(): Promise<void> {
    const { session } = this.sessionLock;
    if (session) await this.calls.run(UNLOCK, this.location, () => this.sessionLock.release(session));
  }

  forceUnlock(id: string): Promise<void> {
    return this.calls.run(UNLOCK, this.location, async () => {
      const holder = await this.sessionLock.holder();
      if (holder !== id) refuseUnlock(this.location, id, holder);
      await this.sessionLock.release(id);
    });
  }

  currentLock(): Promise<ForeignLock | undefined> {
    return this.calls.run(READ, this.location, () => this.sessionLock.current());
  }

  delete(): Promise<void> {
    return this.calls.run(DELETE, this.location, async () => {
      const list = chunkListIn(await this.client.get(this.key));
      await this.client.send("DELETE", keyPath(this.key));
      if (list) await this.deleteChunks(list.hash);
    });
  }

  private async readChunks(keys: readonly string[]): Promise<Buffer> {
    const chunks: Buffer[] = [];
    for (const key of keys) {
      const entry = await this.client.get(key);
      if (!entry) throw new Error(`its chunk ${key} is missing`);
      chunks.push(entry.value);
    }
    return Buffer.concat(chunks);
  }

  /** Gives the list of the chunks. */
  private async writeChunks(packed: Buffer, hash: string): Promise<Buffer> {
    const chunks: string[] = [];
    for (let start = 0; start < packed.length; start += CHUNK_BYTES) {
      const key = `${this.folder}/tfstate.${hash}/${chunks.length}`;
      await this.client.send("PUT", keyPath(key), {}, packed.subarray(start, start + CHUNK_BYTES));
      chunks.push(key);
    }
    return asJson({ chunks, "current-hash": hash });
  }

  private async deleteChunks(hash: string): Promise<void> {
    await this.client.send("DELETE", keyPath(`${this.folder}/tfstate.${hash}/`), { recurse: "" });
  }
}
