import { createRequire } from "node:module";
import { constants } from "node:os";
import type Koffi from "koffi";
import { fail, messageOf } from "../base/diagnostic.js";

/** `F_OFD_SETLK`, `F_RDLCK`, `F_WRLCK`, and where `l_type` is in a `struct flock`. Its other fields are zero: the whole file. */
const PLATFORMS: Partial<
  Record<NodeJS.Platform, { command: number; read: number; write: number; typeOffset: number }>
> = {
  linux: { command: 37, read: 0, write: 1, typeOffset: 0 },
  darwin: { command: 90, read: 1, write: 3, typeOffset: 20 },
};

const FLOCK_SIZE = 32;

type LockKind = "read" | "write";
type TryLock = (descriptor: number, kind: LockKind) => boolean;

let loaded: TryLock | undefined;

function cannotLock(cause: string): never {
  return fail(
    "state-lock-failed",
    "Local state cannot be locked",
    `${cause}. If nothing else uses this state, run with -lock=false.`,
  );
}

function loadKoffi(): typeof Koffi {
  try {
    // `import()` would start the ES module loader, which costs half as much again.
    return createRequire(__filename)("koffi") as typeof Koffi;
  } catch (error) {
    return cannotLock(`The koffi package did not load: ${messageOf(error)}`);
  }
}

function load(): TryLock {
  const platform = PLATFORMS[process.platform] ?? cannotLock(`File locks are not built for ${process.platform}`);
  const koffi = loadKoffi();
  const fcntl = koffi.load(null).func("int fcntl(int, int, ...)");
  const request = Buffer.alloc(FLOCK_SIZE);
  return (descriptor, kind) => {
    request.writeInt16LE(platform[kind], platform.typeOffset);
    if (fcntl(descriptor, platform.command, "void *", request) === 0) return true;
    const errno = koffi.errno();
    if (errno === constants.errno.EAGAIN || errno === constants.errno.EACCES) return false;
    return cannotLock(`The file system refused the lock with error number ${errno}`);
  };
}

/**
 * Gives false when another holds the lock, which lasts until the descriptor is closed.
 * The stock engines' lock is a POSIX write lock, which Node does not offer. This kind conflicts with theirs, but belongs
 * to the descriptor: it keeps two runs in one process apart, and survives other reads of the file.
 */
export function tryLock(descriptor: number, kind: LockKind = "write"): boolean {
  return (loaded ??= load())(descriptor, kind);
}
