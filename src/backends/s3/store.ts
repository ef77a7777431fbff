import { setTimeout as sleep } from "node:timers/promises";
import { fail, present, warning, type Diagnostic } from "../../base/diagnostic.js";
import type { ForeignLock, LockAttempt, LockInfo, StateStore, StoredVersion } from "../backend.js";
import { parseLockInfo } from "../lock.js";
import { DELETE, LOCK, lockRecord, md5, READ, refuseUnlock, unless, UNLOCK, WRITE, type Calls } from "../remote.js";
import type { Bucket } from "./bucket.js";
import { named } from "./connection.js";
import type { LockPlace, LockTable } from "./locks.js";

type Parts = Readonly<{
  calls: Calls;
  bucket: Bucket;
  key: string;
  table: LockTable | undefined;
  /** In the order in which the stock engines take them. */
  locks: readonly LockPlace[];
}>;

/** A stock engine writes the object first and its digest second, so a reader may come between the two. */
const DIGEST_WAITS_MS = [200, 800, 2000];

const isTableGone = named("ResourceNotFoundException");

const idIn = (record: string | undefined): string | undefined => parseLockInfo(record ?? "")?.ID;

export class S3Store implements StateStore {
  warnings: readonly Diagnostic[] = [];
  private held: string | undefined;
  /** The entity tag of what this store first read or last wrote. */
  private knownTag: string | undefined;

  constructor(
    readonly location: string,
    private readonly parts: Parts,
  ) {}

  read(): Promise<Buffer | undefined> {
    const { bucket, key, table } = this.parts;
    return this.call(READ, async (signal) => {
      for (let tries = 0; ; tries++) {
        const [found, expected] = await Promise.all([bucket.get(key, signal), table?.digest(signal)]);
        const actual = found && expected && md5(found.content).toString("hex");
        if (!table || !expected || expected.toLowerCase() === actual) {
          this.knownTag ??= found?.tag ?? "";
          return found?.content.length ? found.content : undefined;
        }
        const waitMs = DIGEST_WAITS_MS[tries];
        if (waitMs === undefined) this.refuseDigest(table, actual);
        await sleep(waitMs);
      }
    });
  }

  write(content: Buffer): Promise<void> {
    const { bucket, key, table } = this.parts;
    return this.call(WRITE, async (signal) => {
      // A crash between the writes then leaves no digest, which every engine accepts, and not a wrong one.
      const [cleared] = await Promise.allSettled([table?.setDigest(undefined, signal)]);
      this.knownTag = await bucket.put("state", key, content, signal);
      const digest = md5(content).toString("hex");
      const [set] = await Promise.allSettled([table?.setDigest(digest, signal)]);
      const isStale = cleared.status === "rejected" && set.status === "rejected" && !isTableGone(set.reason);
      this.warnings = table && isStale ? [this.staleDigest(table, digest)] : [];
    });
  }

  async isUntouched(): Promise<boolean> {
    const { bucket, key } = this.parts;
    return !!this.knownTag && this.knownTag === (await this.call(READ, (signal) => bucket.head(key, signal)))?.ETag;
  }

  async writtenAt(): Promise<Date | undefined> {
    const { bucket, key } = this.parts;
    return (await this.call(READ, (signal) => bucket.head(key, signal)))?.LastModified;
  }

  currentLock(): Promise<ForeignLock | undefined> {
    return this.call(READ, async (signal) => {
      const records = await Promise.all(this.parts.locks.map((place) => place.read(signal)));
      const record = records.find((one) => one !== undefined);
      return record === undefined ? undefined : { kind: "held", holder: parseLockInfo(record) };
    });
  }

  async versions(): Promise<StoredVersion[]> {
    const { bucket, key } = this.parts;
    const ids = await this.call(READ, (signal) => bucket.earlierVersions(key, signal));
    return ids.map((id) => ({
      name: `${this.location}, version ${id}`,
      read: () => this.call(READ, async (signal) => present(await bucket.get(key, signal, id), "the version").content),
    }));
  }

  lock(info: LockInfo): Promise<LockAttempt> {
    const { bucket, key, locks } = this.parts;
    const record = lockRecord(info, `${bucket.name}/${key}`);
    return this.call(LOCK, async (signal) => {
      const taken: LockPlace[] = [];
      this.held = undefined;
      try {
        for (const place of locks) {
          if (!(await place.create(record, signal))) {
            const holder = parseLockInfo((await place.read(signal)) ?? "");
            // A request that was sent again meets the lock that its first try took.
            if (holder?.ID !== info.ID) return { kind: "held", holder };
          }
          taken.push(place);
        }
        this.held = info.ID;
        return { kind: "locked" };
      } finally {
        if (this.held !== info.ID) for (const place of taken) await place.remove(record, signal);
      }
    });
  }

  holdsLock(): Promise<boolean> {
    return this.call(LOCK, async (signal) => {
      const records = await Promise.all(this.parts.locks.map((place) => place.read(signal)));
      return records.every((record) => record !== undefined && idIn(record) === this.held);
    });
  }

  async unlock(): Promise<void> {
    if (this.held) await this.release(this.held);
    this.held = undefined;
  }

  async forceUnlock(id: string): Promise<void> {
    const holders = await this.release(id);
    if (!holders.includes(id)) refuseUnlock(this.location, id, holders.find(Boolean));
  }

  delete(): Promise<void> {
    const { bucket, key, table } = this.parts;
    return this.call(DELETE, async (signal) => {
      if (table) await unless(isTableGone, table.setDigest(undefined, signal));
      await bucket.delete(key, signal);
    });
  }

  /** Removes the records that have this id, and gives the id that each place held. */
  private release(id: string): Promise<(string | undefined)[]> {
    return this.call(UNLOCK, (signal) =>
      Promise.all(
        this.parts.locks.map(async (place) => {
          const record = await place.read(signal);
          if (record && idIn(record) === id) await place.remove(record, signal);
          return idIn(record);
        }),
      ),
    );
  }

  private staleDigest(table: LockTable, digest: string): Diagnostic {
    return warning(
      "backend-failed",
      "The state's digest was not written",
      `${this.location} is saved, but the table ${table.name} took no write. If the item "${table.digestId}" is ` +
        `there, a run that can read it will refuse the state until you delete it, or set its Digest to ${digest}.`,
    );
  }

  private refuseDigest(table: LockTable, actual: string | undefined): never {
    const item = `the item "${table.digestId}" in the table ${table.name}`;
    return fail(
      "backend-failed",
      READ,
      actual
        ? `${this.location} is not what was last written there. If it is the right state, set the Digest of ${item} to ${actual}.`
        : `${this.location} is missing, although a state was written there. Restore it, or if it is not needed, delete ${item}.`,
    );
  }

  private call<T>(summary: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.parts.calls.run(summary, this.location, work);
  }
}
