import { constants } from "node:os";
import type Koffi from "koffi";
import { codeOf, fail, messageOf } from "../base/diagnostic.js";
import { requirePackage } from "../base/packages.js";

/** `F_OFD_SETLK`, `F_RDLCK`, `F_WRLCK`, and where `l_type` is in a `struct flock`. Its other fields are zero: the whole file. */
const PLATFORMS: Partial<
  Record<NodeJS.Platform, { command: number; read: number; write: number; typeOffset: number }>
> = {
  linux: { command: 37, read: 0, write: 1, typeOffset: 0 },
  darwin: { command: 90, read: 1, write: 3, typeOffset: 20 },
};

const FLOCK_SIZE = 32;

const LOCKFILE_FAIL_IMMEDIATELY = 1;
const LOCKFILE_EXCLUSIVE_LOCK = 2;
const ERROR_LOCK_VIOLATION = 33;
/** The size of an `OVERLAPPED`, and where its `Offset` is, after two pointers. */
const OVERLAPPED = process.arch === "ia32" ? { size: 20, offsetAt: 8 } : { size: 32, offsetAt: 16 };
/** Windows lets nobody else read what is locked. This byte is past the end of any file, and inside the stock engines' range. */
const LOCKED_BYTE = 2n ** 62n;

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

const refused = (code: number): never => cannotLock(`The file system refused the lock with error number ${code}`);

function loadKoffi(): typeof Koffi {
  try {
    // `import()` would start the ES module loader, which costs half as much again.
    return requirePackage("koffi") as typeof Koffi;
  } catch (error) {
    return cannotLock(`The koffi package did not load: ${messageOf(error)}`);
  }
}

function loadForWindows(): TryLock {
  const koffi = loadKoffi();
  const kernel = koffi.load("kernel32.dll");
  // Node has a C runtime of its own, so only Node knows the handle behind a descriptor.
  const handleOf = koffi.load(null).func("intptr_t uv_get_osfhandle(int)");
  const lockFileEx = kernel.func("int __stdcall LockFileEx(intptr_t, uint32_t, uint32_t, uint32_t, uint32_t, void *)");
  const lastError = kernel.func("uint32_t __stdcall GetLastError()");
  return (descriptor, kind) => {
    const start = Buffer.alloc(OVERLAPPED.size);
    start.writeBigUInt64LE(LOCKED_BYTE, OVERLAPPED.offsetAt);
    const flags = LOCKFILE_FAIL_IMMEDIATELY | (kind === "write" ? LOCKFILE_EXCLUSIVE_LOCK : 0);
    if (lockFileEx(handleOf(descriptor), flags, 0, 1, 0, start) !== 0) return true;
    const code = Number(lastError());
    return code === ERROR_LOCK_VIOLATION ? false : refused(code);
  };
}

function loadForPosix(): TryLock {
  const platform = PLATFORMS[process.platform] ?? cannotLock(`File locks are not built for ${process.platform}`);
  const koffi = loadKoffi();
  const fcntl = koffi.load(null).func("int fcntl(int, int, ...)");
  const request = Buffer.alloc(FLOCK_SIZE);
  return (descriptor, kind) => {
    request.writeInt16LE(platform[kind], platform.typeOffset);
    if (fcntl(descriptor, platform.command, "void *", request) === 0) return true;
    const errno = koffi.errno();
    if (errno === constants.errno.EAGAIN || errno === constants.errno.EACCES) return false;
    return refused(errno);
  };
}

/**
 * Gives false when another holds the lock, which lasts until the descriptor is closed.
 * The stock engines' lock is a POSIX write lock, or `LockFileEx`, and Node offers neither. This kind conflicts with theirs,
 * but belongs to the descriptor: it keeps two runs in one process apart, and survives other reads of the file.
 */
export function tryLock(descriptor: number, kind: LockKind = "write"): boolean {
  loaded ??= process.platform === "win32" ? loadForWindows() : loadForPosix();
  return loaded(descriptor, kind);
}

/** Whether Windows refused to replace or remove a file, as it does while any program has the file open. */
export function isInUse(error: unknown): boolean {
  const isNaming = error instanceof Error && "syscall" in error && ["rename", "unlink"].includes(String(error.syscall));
  return process.platform === "win32" && isNaming && ["EPERM", "EBUSY"].includes(codeOf(error) ?? "");
}
