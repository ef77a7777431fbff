// Windows cannot rename over an open file. Here `rename` refuses as it does there; the lock itself stays this system's.
import { closeSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { StateFile } from "../../src/backends/state-file.js";
import { systemDisk } from "../../src/state/disk.js";
import { tryLock } from "../../src/state/file-lock.js";

const inUse = vi.hoisted(() => new Set<string>());
vi.mock("node:fs/promises", async (original) => {
  const real = await original<typeof import("node:fs/promises")>();
  async function rename(from: string, to: string) {
    if (inUse.has(to)) throw Object.assign(new Error("not permitted"), { code: "EPERM", syscall: "rename" });
    await real.rename(from, to);
    if (inUse.delete(from)) inUse.add(to);
  }
  return { ...real, rename };
});

let dir: string;
let path: string;
beforeEach(() => {
  dir = mkdtempSync(join(tmpdir(), "windows-"));
  path = join(dir, "file");
  // The first lock chooses the system call.
  const descriptor = openSync(path, "w");
  tryLock(descriptor);
  closeSync(descriptor);
  inUse.add(path);
  vi.spyOn(process, "platform", "get").mockReturnValue("win32");
});
afterEach(() => {
  vi.restoreAllMocks();
  rmSync(dir, { recursive: true });
});

test.each([true, false])("an open state file grows and shrinks in place (locked: %s)", async (locked) => {
  writeFileSync(path, "[1]");
  const file = new StateFile(path);
  if (locked) await file.lock();
  for (const text of ["[1, 2, 3]", "[]"]) {
    await file.write(Buffer.from(text));
    expect([readFileSync(path, "utf8"), readdirSync(dir)]).toEqual([text, ["file"]]);
    expect([await file.holdsLock(), await new StateFile(path).isLockedByAnother()]).toEqual([locked, locked]);
  }
  await file.unlock();
});

test("a run rewrites the journal that it has open", async () => {
  rmSync(path);
  const log = systemDisk.openLog(path);
  log.append(Buffer.from("every record"));
  await systemDisk.write(path, Buffer.from("what is left"));
  log.close();
  expect([readFileSync(path, "utf8"), readdirSync(dir)]).toEqual(["what is left", ["file"]]);
});
