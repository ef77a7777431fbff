import type { Stats } from "node:fs";
import { constants, link, mkdir, open, readlink, realpath, rename, rm, stat, type FileHandle } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf } from "../diagnostics/diagnostic.js";
import { ifPresent, PRIVATE_FILE, syncFolder, writePrivateFile } from "../state/private-file.js";
import { tryLock } from "./file-lock.js";

const SUPERSEDED = "This copy of the state was superseded while you waited for the lock. Run the command again.\n";

/** The file that a path leads to, even through a link whose target does not exist yet. */
async function followLinks(path: string): Promise<string> {
  const real = await ifPresent(realpath(path));
  if (real) return real;
  const target = await ifPresent(readlink(path));
  return target === undefined ? path : followLinks(resolve(await realpath(dirname(path)), target));
}

const sameFile = (a: Stats, b: Stats | undefined): boolean => a.ino === b?.ino && a.dev === b.dev;

async function fill(file: FileHandle, content: Buffer): Promise<void> {
  for (let at = 0; at < content.length;) at += (await file.write(content, at, content.length - at, at)).bytesWritten;
  await file.truncate(content.length);
  await file.datasync();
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
    await mkdir(dirname(this.path), { recursive: true });
    for (;;) {
      const existing = await ifPresent(open(this.path, "r+"));
      const file = existing ?? (await open(this.path, constants.O_RDWR | constants.O_CREAT, PRIVATE_FILE));
      try {
        if (!tryLock(file.fd)) return false;
        if (!(await this.names(file))) continue;
        this.locked = file;
        this.madeByLock = !existing;
        return true;
      } finally {
        if (this.locked !== file) await file.close();
      }
    }
  }

  async holdsLock(): Promise<boolean> {
    return this.locked !== undefined && this.names(this.locked);
  }

  async unlock(): Promise<void> {
    const file = this.locked;
    if (!file) return;
    this.locked = undefined;
    try {
      const unused = this.madeByLock && (await file.stat()).size === 0 && (await this.names(file));
      if (unused) await rm(await followLinks(this.path));
    } finally {
      await file.close();
    }
  }

  /**
   * A rename makes the write atomic, but a stock engine that waits for the lock has the old file open, and would go on
   * to use it. So once the new file is in place, the old one is given the same content and put back.
   */
  async write(content: Buffer): Promise<void> {
    const path = await followLinks(this.path);
    const original = this.locked;
    if (!original) return writePrivateFile(path, content);
    const draftPath = join(dirname(path), `.${basename(path)}.new`);
    const asidePath = join(dirname(path), `.${basename(path)}.old`);
    const removeSpares = (): Promise<unknown> => Promise.all([draftPath, asidePath].map((p) => rm(p, { force: true })));
    await removeSpares();
    const draft = await open(draftPath, "wx+", PRIVATE_FILE);
    let spare = draft;
    try {
      tryLock(draft.fd);
      await fill(draft, content);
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

  private async names(file: FileHandle): Promise<boolean> {
    return sameFile(await file.stat(), await ifPresent(stat(this.path)));
  }
}
