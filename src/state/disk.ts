import { closeSync, fdatasync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { open, readdir, readFile, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { ignoreErrors } from "../base/errors.js";
import { isInUse, tryLock } from "./file-lock.js";
import { ifPresent, PRIVATE_FILE, PRIVATE_FOLDER, syncFolder, writePrivateFile } from "./private-file.js";

/** A new file that only grows. */
export interface LogFile {
  /** The bytes outlive the process from here on, and the machine after `sync`. */
  append(bytes: Buffer): void;
  sync(): Promise<void>;
  close(): void;
}

/** All that a session keeps beside the backend: journals, history and the rescue file. Only the owner can read them. */
export interface Disk {
  /** Empty when there is no such folder. */
  list(folder: string): Promise<string[]>;
  read(path: string): Promise<Buffer | undefined>;
  size(path: string): Promise<number | undefined>;
  /** Whole or not at all. */
  write(path: string, content: Buffer): Promise<void>;
  /** A file, or a folder with all that it holds. */
  remove(path: string): Promise<void>;
  /** Makes a private folder inside `shared`, which is made too, but stays open to others. */
  makeFolder(shared: string, folder: string): void;
  openLog(path: string): LogFile;
  /** Whether a live process has this log open. */
  isOpen(path: string): Promise<boolean>;
}

/** Undefined where files cannot be locked. A live run's log then passes for a dead one's. */
function lockIfPossible(descriptor: number, kind: "read" | "write"): boolean | undefined {
  try {
    return tryLock(descriptor, kind);
  } catch (error) {
    return ignoreErrors(error);
  }
}

function openLog(path: string): LogFile {
  // Windows cannot lock a file that is open only for appending.
  const descriptor = openSync(path, "ax+", PRIVATE_FILE);
  lockIfPossible(descriptor, "write");
  let folders: Promise<unknown> | undefined;
  return {
    append: (bytes) => writeFileSync(descriptor, bytes),
    async sync() {
      await (folders ??= Promise.all([syncFolder(dirname(path)), syncFolder(dirname(dirname(path)))]));
      await promisify(fdatasync)(descriptor);
    },
    close: () => closeSync(descriptor),
  };
}

/** A run rewrites its own journal while it has it open. Windows cannot replace an open file, but can move it. */
async function write(path: string, content: Buffer): Promise<void> {
  try {
    await writePrivateFile(path, content);
  } catch (error) {
    if (!isInUse(error)) throw error;
    const aside = `${path}.old`;
    await rename(path, aside);
    try {
      await writePrivateFile(path, content);
    } catch (again) {
      await rename(aside, path);
      throw again;
    }
    await rm(aside);
  }
}

export const systemDisk: Disk = {
  list: async (folder) => (await ifPresent(readdir(folder))) ?? [],
  read: (path) => ifPresent(readFile(path)),
  size: async (path) => (await ifPresent(stat(path)))?.size,
  write,
  remove: (path) => rm(path, { force: true, recursive: true }),
  makeFolder(shared, folder) {
    mkdirSync(shared, { recursive: true });
    mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
  },
  openLog,
  async isOpen(path) {
    const file = await ifPresent(open(path, "r"));
    try {
      return file !== undefined && lockIfPossible(file.fd, "read") === false;
    } finally {
      await file?.close();
    }
  },
};
