import type { Stats } from "node:fs";
import { constants, link, mkdir, open, readlink, realpath, rename, rm, stat, type FileHandle } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf } from "../base/diagnostic.js";
import { isInUse, tryLock } from "../state/file-lock.js";
import { ifPresent, PRIVATE_FILE, syncFolder, writePrivateFile } from "../state/private-file.js";

const SUPERSEDED = "This copy of the state was superseded while you waited for the lock. Run the command again.\n";

/** The file that a path leads to, even through a link whose target does not exist yet. */
async function followLinks(path: string): Promise<string> {
  const real = await ifPresent(realpath(path));
  if (real) return real;
  const target = await ifPresent(readlink(path));
  return target === undefined ? path : followLinks(resolve(await realpath(dirname(path)), target));
}

/** On Windows, some versions of Node give one device for a path and another for its descriptor. */
const sameFile = (a: Stats, b: Stats | undefined): boolean =>
  a.ino === b?.ino && (a.dev === b.dev || process.platform === "win32");

async function writeAt(file: FileHandle, content: Buffer, start: number): Promise<void> {
  let done = 0;
  while (done < content.length) {
    done += (await file.write(content, done, content.length - done, start + done)).bytesWritten;
  }
}

async function fill(file: FileHandle, content: Buffer): Promise<void> {
  await writeAt(file, content, 0);
  await file.truncate(content.length);
  await file.datasync();
}

/**
 * Spaces, which JSON ignores, claim the room first, so that a full disk leaves the old state readable.
 * They also cover the old state's tail, so that a kill before the file is cut leaves the new one readable.
 */
async function writeInPlace(path: string, content: Buffer): Promise<void> {
  const file = await open(path, "r+");
  try {
    const { size } = await file.stat();
    if (size > 0 && size < content.length) await writeAt(file, Buffer.alloc(content.length - size, " "), size);
    await writeAt(file, Buffer.concat([content, Buffer.alloc(Math.max(size - content.length, 0), " ")]), 0);
    await file.truncate(content.length);
    await file.datasync();
  } finally {
    await file.close();
  }
}

const sparePath = (path: string, suffix: "new" | "old"): string => join(dirname(path), `.${basename(path)}.${suffix}`);

/** Windows cannot rename over an open file. A whole copy is on disk during the write, in case the power fails. */
async function overwriteOpenFile(path: string, content: Buffer): Promise<void> {
  const copy = sparePath(path, "new");
  await writePrivateFile(copy, content);
  await writeInPlace(path, content);
  await Promise.allSettled([rm(copy)]);
}

/** Whoever opened this file in the hope of locking it must find neither an old state nor an empty one. */
async function supersede(file: FileHandle): Promise<void> {
  await Promise.allSettled([file.write(SUPERSEDED, 0)]);
  await file.close();
}

/** A local state file, with the stock engines' lock and atomic writes. */
export class StateFile {
  private locked: FileHandle | undefined;
  private madeByLock = false;

  constructor(private readonly path: string) {}

  async lock(): Promise<boolean> {
    await this.unlock();
    await mkdir(dirname(this.path), { recursive: true });
    for (;;) {
      const existing = await ifPresent(open(this.path, "r+"));
      const file = existing ?? (await open(this.path, constants.O_RDWR | constants.O_CREAT, PRIVATE_FILE));
      try {
        if (!tryLock(file.fd)) return false;
        // The holder before us may have put another file in its place.
        if (!(await this.isAtPath(file))) continue;
        this.locked = file;
        this.madeByLock = !existing;
        return true;
      } finally {
        if (this.locked !== file) await file.close();
      }
    }
  }

  async holdsLock(): Promise<boolean> {
    return this.locked !== undefined && this.isAtPath(this.locked);
  }

  async isLockedByAnother(): Promise<boolean> {
    const file = await ifPresent(open(this.path, "r"));
    try {
      return file !== undefined && !tryLock(file.fd, "read");
    } finally {
      await file?.close();
    }
  }

  async unlock(): Promise<void> {
    const file = this.locked;
    if (!file) return;
    this.locked = undefined;
    try {
      const unused = this.madeByLock && (await file.stat()).size === 0 && (await this.isAtPath(file));
      if (unused) await rm(await followLinks(this.path));
    } catch (error) {
      // A stock engine that waits for the lock has the file open. An empty file is no state, so it can stay.
      if (!isInUse(error)) throw error;
    } finally {
      await file.close();
    }
  }

  async write(content: Buffer): Promise<void> {
    const path = await followLinks(this.path);
    if (this.locked && process.platform === "win32") return overwriteOpenFile(path, content);
    try {
      await (this.locked ? this.replaceLocked(this.locked, path, content) : writePrivateFile(path, content));
    } catch (error) {
      if (isInUse(error)) return overwriteOpenFile(path, content);
      // Nothing can be renamed over a mount point, such as a single file that a container was given.
      if (codeOf(error) !== "EBUSY") throw error;
      await writeInPlace(path, content);
    }
  }

  /**
   * A rename makes the write atomic, but a stock engine that waits for the lock has the old file open, and would go on
   * to use it. So once the new file is in place, the old one is given the same content and put back.
   */
  private async replaceLocked(original: FileHandle, path: string, content: Buffer): Promise<void> {
    const draftPath = sparePath(path, "new");
    const asidePath = sparePath(path, "old");
    const removeSpares = (): Promise<unknown> => Promise.all([draftPath, asidePath].map((p) => rm(p, { force: true })));
    await removeSpares();
    const draft = await open(draftPath, "wx+", PRIVATE_FILE);
    let spare = draft;
    try {
      tryLock(draft.fd);
      await fill(draft, content);
      // Without hard links the old file cannot be put back, and the new one stays.
      const [linked] = await Promise.allSettled([link(path, asidePath)]);
      await rename(draftPath, path);
      [this.locked, spare] = [draft, original];
      await syncFolder(dirname(path));
      if (linked.status === "fulfilled" && (await this.putBack(original, content, asidePath, path))) {
        [this.locked, spare] = [original, draft];
        await syncFolder(dirname(path));
      }
    } finally {
      await supersede(spare);
      await removeSpares();
    }
  }

  /** The state is already saved, so a failure here, such as a full disk, only leaves the new file in place. */
  private async putBack(original: FileHandle, content: Buffer, from: string, to: string): Promise<boolean> {
    try {
      await original.chmod(PRIVATE_FILE).catch((error: unknown) => {
        if (codeOf(error) !== "EPERM") throw error;
      });
      await fill(original, content);
      await rename(from, to);
      return true;
    } catch {
      return false;
    }
  }

  private async isAtPath(file: FileHandle): Promise<boolean> {
    return sameFile(await file.stat(), await ifPresent(stat(this.path)));
  }
}
