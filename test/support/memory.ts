// A disk and a store in memory, on which the real session runs.
import { sep } from "node:path";
import type { LockAttempt, LockInfo, StateStore } from "../../src/backends/backend.js";
import type { Disk, LogFile } from "../../src/state/disk.js";

export class MemoryDisk implements Disk {
  private readonly open = new Set<string>();

  constructor(readonly files = new Map<string, Buffer>()) {}

  /** The disk as a kill at this instant would leave it. */
  afterKill(): MemoryDisk {
    return new MemoryDisk(new Map(this.files));
  }

  list = async (folder: string) => [
    ...new Set(this.under(folder).map((path) => path.slice(folder.length + 1).split(sep)[0]!)),
  ];
  read = async (path: string) => this.files.get(path);
  size = async (path: string) => this.files.get(path)?.length;
  write = async (path: string, content: Buffer) => void this.files.set(path, content);
  remove = async (path: string) => [path, ...this.under(path)].forEach((one) => this.files.delete(one));
  makeFolder = () => {};
  isOpen = async (path: string) => this.open.has(path);

  private under(folder: string) {
    return [...this.files.keys()].filter((path) => path.startsWith(folder + sep));
  }

  openLog(path: string): LogFile {
    this.files.set(path, Buffer.alloc(0));
    this.open.add(path);
    return {
      append: (bytes) => void this.files.set(path, Buffer.concat([this.files.get(path)!, bytes])),
      sync: async () => {},
      close: () => void this.open.delete(path),
    };
  }
}

/** What a backend holds. Each run gets a `MemoryStore` of its own on it. */
export type StoredState = { content?: Buffer; lock?: LockInfo };

export class MemoryStore implements StateStore {
  readonly location = "memory";
  private mine: LockInfo | undefined;

  constructor(readonly stored: StoredState = {}) {}

  async read() {
    return this.stored.content;
  }

  async write(content: Buffer) {
    this.stored.content = content;
  }

  async lock(info: LockInfo): Promise<LockAttempt> {
    if (this.stored.lock) return { kind: "held", holder: this.stored.lock };
    this.stored.lock = this.mine = info;
    return { kind: "locked" };
  }

  async holdsLock() {
    return this.mine !== undefined && this.stored.lock === this.mine;
  }

  async unlock() {
    if (await this.holdsLock()) this.stored.lock = undefined;
  }

  async forceUnlock() {
    this.stored.lock = undefined;
  }
}
