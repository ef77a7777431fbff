import { buffer } from "node:stream/consumers";
import type { BlobClient, BlockBlobClient, ContainerClient, Metadata } from "@azure/storage-blob";
import { fieldOf, textField } from "../../config/json.js";
import { compareText } from "../../values/text.js";
import type { ForeignLock, LockAttempt, LockInfo, StateStore, StoredVersion } from "../backend.js";
import { parseLockInfo } from "../lock.js";
import { DELETE, LOCK, lockRecord, READ, refuseUnlock, unless, UNLOCK, WRITE, type Calls } from "../remote.js";

const LOCK_METADATA = "terraformlockid";
const FOR_EVER = -1;
const blobHTTPHeaders = { blobContentType: "application/json" };

/** The answer to a HEAD has no body, so there the code is only among the headers. */
export const errorCode = (error: unknown): string | undefined =>
  textField(error, "details", "errorCode") ?? textField(error, "code");

const isMissing = (error: unknown): boolean => errorCode(error) === "BlobNotFound";
const isTaken = (error: unknown): boolean => /^(Lease|BlobAlreadyExists|ConditionNotMet)/.test(errorCode(error) ?? "");
const isNotOurs = (error: unknown): boolean => isMissing(error) || fieldOf(error, "statusCode") === 412;

const holderIn = (metadata: Metadata | undefined): LockInfo | undefined =>
  parseLockInfo(Buffer.from(metadata?.[LOCK_METADATA] ?? "", "base64").toString());

/** A blob whose lease is the lock, and whose metadata says who holds it. */
export class BlobStore implements StateStore {
  private leaseId: string | undefined;
  /** The entity tag of what this store first read or last wrote. */
  private knownTag: string | undefined;
  /** Describing a lock counts as a change to the blob, so its time is kept from just before. */
  private modifiedBeforeLock: Date | undefined;

  constructor(
    readonly location: string,
    private readonly container: () => Promise<ContainerClient>,
    private readonly name: string,
    private readonly calls: Calls,
    private readonly takesSnapshots: boolean,
  ) {}

  read(): Promise<Buffer | undefined> {
    return this.call(READ, async (blob, abortSignal) => {
      const answer = await unless(isMissing, blob.download(0, undefined, { abortSignal }));
      const content = answer?.readableStreamBody && (await buffer(answer.readableStreamBody));
      this.knownTag ??= answer?.etag ?? "";
      return content?.length ? content : undefined;
    });
  }

  write(content: Buffer): Promise<void> {
    return this.call(WRITE, async (blob, abortSignal) => {
      const options = { abortSignal, conditions: { leaseId: this.leaseId } };
      // An upload replaces the metadata too.
      const metadata = (await unless(isMissing, blob.getProperties(options)))?.metadata;
      this.knownTag = (await blob.upload(content, content.length, { ...options, metadata, blobHTTPHeaders })).etag;
      this.modifiedBeforeLock = undefined;
    });
  }

  async backUp(): Promise<void> {
    if (!this.takesSnapshots) return;
    const conditions = { leaseId: this.leaseId };
    await this.call(WRITE, (blob, abortSignal) => unless(isMissing, blob.createSnapshot({ abortSignal, conditions })));
  }

  isUntouched(): Promise<boolean> {
    return this.call(READ, async (blob, abortSignal) => {
      const found = await unless(isMissing, blob.getProperties({ abortSignal }));
      return !!this.knownTag && found?.etag === this.knownTag;
    });
  }

  lock(info: LockInfo): Promise<LockAttempt> {
    return this.call(LOCK, async (blob, abortSignal) => {
      // Only a blob that exists can be leased.
      if (!(await unless(isMissing, blob.getProperties({ abortSignal })))) {
        await unless(isTaken, blob.upload("", 0, { abortSignal, blobHTTPHeaders, conditions: { ifNoneMatch: "*" } }));
      }
      const lease = blob.getBlobLeaseClient(info.ID);
      if (!(await unless(isTaken, lease.acquireLease(FOR_EVER, { abortSignal })))) {
        return { kind: "held", holder: holderIn((await blob.getProperties({ abortSignal })).metadata) };
      }
      try {
        const { metadata, lastModified } = await blob.getProperties({ abortSignal });
        this.modifiedBeforeLock = lastModified;
        const record = Buffer.from(lockRecord(info, this.location)).toString("base64");
        await blob.setMetadata(
          { ...metadata, [LOCK_METADATA]: record },
          { abortSignal, conditions: { leaseId: info.ID } },
        );
      } catch (error) {
        await Promise.allSettled([lease.releaseLease({ abortSignal })]);
        throw error;
      }
      this.leaseId = info.ID;
      return { kind: "locked" };
    });
  }

  holdsLock(): Promise<boolean> {
    const conditions = { leaseId: this.leaseId };
    return this.call(LOCK, async (blob, abortSignal) => {
      const found = await unless(isNotOurs, blob.getProperties({ abortSignal, conditions }));
      return found?.leaseState === "leased" && holderIn(found.metadata)?.ID === this.leaseId;
    });
  }

  async unlock(): Promise<void> {
    if (this.leaseId) await this.release(this.leaseId);
    this.leaseId = undefined;
  }

  forceUnlock(id: string): Promise<void> {
    return this.call(UNLOCK, async (blob, abortSignal) => {
      const found = await unless(isMissing, blob.getProperties({ abortSignal }));
      if (found?.leaseStatus !== "locked") refuseUnlock(this.location, id, undefined);
      const holder = holderIn(found.metadata);
      // A run that died between taking the lease and describing it left no id to ask for.
      if (!holder) await blob.getBlobLeaseClient().breakLease(0, { abortSignal });
      else if (holder.ID === id) await this.release(id);
      else refuseUnlock(this.location, id, holder.ID);
    });
  }

  writtenAt(): Promise<Date | undefined> {
    return this.call(READ, async (blob, abortSignal) => {
      if (this.leaseId && this.modifiedBeforeLock) return this.modifiedBeforeLock;
      return (await unless(isMissing, blob.getProperties({ abortSignal })))?.lastModified;
    });
  }

  currentLock(): Promise<ForeignLock | undefined> {
    return this.call(READ, async (blob, abortSignal) => {
      const found = await unless(isMissing, blob.getProperties({ abortSignal }));
      return found?.leaseStatus === "locked" ? { kind: "held", holder: holderIn(found.metadata) } : undefined;
    });
  }

  /** Both kinds are named by their time: the account's versions, and the snapshots that the backend can take. */
  versions(): Promise<StoredVersion[]> {
    return this.call(READ, async (blob, abortSignal) => {
      const query = { prefix: this.name, includeVersions: true, includeSnapshots: true, abortSignal };
      const copies = new Map<string, BlobClient>();
      for await (const { name, snapshot, versionId, isCurrentVersion } of (await this.container()).listBlobsFlat(
        query,
      )) {
        if (name !== this.name) continue;
        if (snapshot) copies.set(snapshot, blob.withSnapshot(snapshot));
        else if (versionId && !isCurrentVersion) copies.set(versionId, blob.withVersion(versionId));
      }
      return [...copies]
        .sort(([a], [b]) => compareText(b, a))
        .map(([time, copy]) => ({
          name: `${this.location}, version ${time}`,
          read: () => this.call(READ, (_blob, signal) => copy.downloadToBuffer(0, undefined, { abortSignal: signal })),
        }));
    });
  }

  async delete(): Promise<void> {
    await this.call(DELETE, (blob, abortSignal) =>
      unless(isMissing, blob.delete({ abortSignal, deleteSnapshots: "include" })),
    );
  }

  private release(leaseId: string): Promise<void> {
    return this.call(UNLOCK, async (blob, abortSignal) => {
      const { metadata = {} } = await blob.getProperties({ abortSignal });
      const others = Object.entries(metadata).filter(([name]) => name !== LOCK_METADATA);
      await blob.setMetadata(Object.fromEntries(others), { abortSignal, conditions: { leaseId } });
      await blob.getBlobLeaseClient(leaseId).releaseLease({ abortSignal });
    });
  }

  private call<T>(summary: string, work: (blob: BlockBlobClient, signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.calls.run(summary, this.location, async (signal) =>
      work((await this.container()).getBlockBlobClient(this.name), signal),
    );
  }
}
