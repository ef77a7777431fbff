import type { Bucket, File, FileOptions } from "@google-cloud/storage";
import { fieldOf } from "../../config/json.js";
import type { ForeignLock, LockAttempt, LockInfo, StateStore, StoredVersion } from "../backend.js";
import { parseLockInfo } from "../lock.js";
import {
  DELETE,
  LOCK,
  lockRecord,
  md5,
  READ,
  refuseUnlock,
  timeIn,
  unless,
  UNLOCK,
  WRITE,
  type Calls,
} from "../remote.js";

/** What a precondition gives as the generation of an object that does not exist. */
const ABSENT = "0";

const isMissing = (error: unknown): boolean => fieldOf(error, "code") === 404;
const isUnmet = (error: unknown): boolean => fieldOf(error, "code") === 412;

async function generationOf(file: File): Promise<string> {
  return String((await unless(isMissing, file.getMetadata()))?.[0].generation ?? ABSENT);
}

async function holderOf(lock: File): Promise<LockInfo | undefined> {
  return parseLockInfo((await unless(isMissing, lock.download()))?.[0].toString() ?? "");
}

/** Gives the new generation. The server checks the content, since the SDK's own check deletes the object if it fails. */
async function upload(file: File, content: Buffer, ifGenerationMatch: string | undefined): Promise<string> {
  const metadata = { contentType: "application/json", md5Hash: md5(content).toString("base64") };
  const preconditionOpts = ifGenerationMatch === undefined ? {} : { ifGenerationMatch };
  await file.save(content, { resumable: false, validation: false, metadata, preconditionOpts });
  return String(file.metadata.generation);
}

type Parts = Readonly<{
  calls: Calls;
  bucket: () => Promise<Bucket>;
  bucketName: string;
  /** The name of both objects, without its ending. */
  stem: string;
  encryption: FileOptions;
}>;

/** The lock is a second object, and its generation is the lock's id. */
export class GcsStore implements StateStore {
  readonly location: string;
  private held: string | undefined;
  /** The generation that this store first read or last wrote. */
  private known: string | undefined;
  /** The one that it saw last. A write that arrives late cannot replace a newer one. */
  private latest: string | undefined;

  constructor(private readonly parts: Parts) {
    this.location = `gs://${parts.bucketName}/${parts.stem}.tfstate`;
  }

  read(): Promise<Buffer | undefined> {
    return this.call(READ, async (state) => {
      const generation = await generationOf(state);
      // A missing bucket is a 404 too, but it cannot be listed.
      if (generation === ABSENT)
        await state.bucket.getFiles({ prefix: state.name, maxResults: 1, autoPaginate: false });
      const [content] = generation === ABSENT ? [] : await state.download();
      this.known ??= generation;
      this.latest = generation;
      return content?.length ? content : undefined;
    });
  }

  write(content: Buffer): Promise<void> {
    return this.call(WRITE, async (state) => {
      this.known = this.latest = await upload(state, content, this.latest);
    });
  }

  isUntouched(): Promise<boolean> {
    return this.call(READ, async (state) => (this.latest = await generationOf(state)) === this.known);
  }

  lock(info: LockInfo): Promise<LockAttempt> {
    const record = Buffer.from(lockRecord(info, this.location.replace(/tfstate$/, "tflock")));
    return this.call(LOCK, async (_state, lock) => {
      let id = await unless(isUnmet, upload(lock, record, ABSENT));
      if (!id) {
        id = await generationOf(lock);
        const holder = await holderOf(lock);
        // A request that was sent again meets the lock that its first try took.
        if (holder?.ID !== info.ID) return { kind: "held", holder: holder && { ...holder, ID: id } };
      }
      this.held = id;
      return { kind: "locked", id };
    });
  }

  holdsLock(): Promise<boolean> {
    return this.call(LOCK, async (_state, lock) => (await generationOf(lock)) === this.held);
  }

  async unlock(): Promise<void> {
    const ifGenerationMatch = this.held;
    if (!ifGenerationMatch) return;
    await this.call(UNLOCK, (_state, lock) => unless(isMissing, lock.delete({ ifGenerationMatch })));
    this.held = undefined;
  }

  forceUnlock(id: string): Promise<void> {
    return this.call(UNLOCK, async (_state, lock) => {
      const generation = await generationOf(lock);
      if (generation === ABSENT) refuseUnlock(this.location, id, undefined);
      if (generation !== id) refuseUnlock(this.location, id, generation);
      await lock.delete({ ifGenerationMatch: id });
    });
  }

  writtenAt(): Promise<Date | undefined> {
    return this.call(READ, async (state) => timeIn((await unless(isMissing, state.getMetadata()))?.[0].timeCreated));
  }

  currentLock(): Promise<ForeignLock | undefined> {
    return this.call(READ, async (_state, lock) => {
      const id = await generationOf(lock);
      if (id === ABSENT) return undefined;
      const holder = await holderOf(lock);
      return { kind: "held", holder: holder && { ...holder, ID: id } };
    });
  }

  versions(): Promise<StoredVersion[]> {
    return this.call(READ, async (state) => {
      const [files] = await state.bucket.getFiles({ prefix: state.name, versions: true });
      const earlier = files.filter(({ name, metadata }) => name === state.name && metadata.timeDeleted);
      const generations = earlier.map(({ metadata }) => Number(metadata.generation)).sort((a, b) => b - a);
      return generations.map((generation) => {
        const file = state.bucket.file(state.name, { ...this.parts.encryption, generation });
        return {
          name: `${this.location}#${generation}`,
          read: () => this.call(READ, async () => (await file.download())[0]),
        };
      });
    });
  }

  async delete(): Promise<void> {
    await this.call(DELETE, (state) => unless(isMissing, state.delete()));
  }

  private call<T>(summary: string, work: (state: File, lock: File) => Promise<T>): Promise<T> {
    const { calls, stem, encryption } = this.parts;
    return calls.run(summary, this.location, async () => {
      const bucket = await this.parts.bucket();
      return work(bucket.file(`${stem}.tfstate`, encryption), bucket.file(`${stem}.tflock`));
    });
  }
}
