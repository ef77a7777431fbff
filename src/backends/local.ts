import { readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { codeOf, fail, messageOf } from "../base/diagnostic.js";
import { ifPresent, writePrivateFile } from "../state/private-file.js";
import { compareText } from "../values/text.js";
import { STRING } from "../values/types.js";
import {
  DEFAULT_WORKSPACE,
  type Backend,
  type BackendContext,
  type ForeignLock,
  type LockAttempt,
  type LockInfo,
  type StateStore,
} from "./backend.js";
import { parseLockInfo } from "./lock.js";
import { settingsSchema, type Settings } from "./settings.js";
import { StateFile } from "./state-file.js";

const STATE_NAME = "terraform.tfstate";
const NO_BACKUP = "-";

type Paths = Readonly<{ input: string; output: string; backup: string | undefined }>;

async function reporting<T>(summary: string, location: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return fail("backend-failed", summary, `${location}: ${messageOf(error)}`);
  }
}

class LocalStore implements StateStore {
  private readonly file: StateFile;
  private readonly lockInfoPath: string;
  /** `-state` until the first write, and `-state-out` from then on. */
  private source: string;
  private hasUnreadOutput: boolean;
  /** The `version` of what this store first read or last wrote. */
  private lastSeen: string | undefined;

  constructor(
    readonly location: string,
    private readonly paths: Paths,
  ) {
    this.file = new StateFile(paths.output);
    this.source = paths.input;
    this.hasUnreadOutput = paths.input !== paths.output;
    this.lockInfoPath = join(dirname(paths.output), `.${basename(paths.output).replace(/^\./, "")}.lock.info`);
  }

  read(): Promise<Buffer | undefined> {
    return reporting("Failed to read state", this.location, async () => {
      for (;;) {
        const before = await this.version();
        const content = await ifPresent(readFile(this.source));
        // A reader without the lock can meet a write half-way.
        if (before !== (await this.version())) continue;
        this.lastSeen ??= before;
        return content?.length ? content : undefined;
      }
    });
  }

  write(content: Buffer): Promise<void> {
    return reporting("Failed to write state", this.location, async () => {
      await this.backUpOutput();
      await this.file.write(content);
      this.source = this.paths.output;
      this.lastSeen = await this.version();
    });
  }

  async backUp(content: Buffer): Promise<void> {
    const { backup } = this.paths;
    if (backup) await reporting("Failed to back up state", backup, () => writePrivateFile(backup, content));
  }

  async isUntouched(): Promise<boolean> {
    return this.lastSeen === (await this.version());
  }

  lock(info: LockInfo): Promise<LockAttempt> {
    return reporting("Error acquiring the state lock", this.location, async () => {
      if (!(await this.file.lock())) {
        return { kind: "held", holder: await this.holder() };
      }
      // The record only tells others who holds the lock, so the run can do without it.
      await Promise.allSettled([writeFile(this.lockInfoPath, JSON.stringify({ ...info, Path: this.location }))]);
      return { kind: "locked" };
    });
  }

  holdsLock(): Promise<boolean> {
    return this.file.holdsLock();
  }

  unlock(): Promise<void> {
    return reporting("Error releasing the state lock", this.location, () =>
      rm(this.lockInfoPath, { force: true }).finally(() => this.file.unlock()),
    );
  }

  forceUnlock(): Promise<void> {
    return fail(
      "state-unlock-failed",
      "Local state cannot be unlocked by another process",
      "Its lock ends with the process that holds it.",
    );
  }

  writtenAt(): Promise<Date | undefined> {
    return reporting("Failed to read state", this.location, async () => {
      const found = await ifPresent(stat(this.source));
      return found?.size ? found.mtime : undefined;
    });
  }

  /** A killed run leaves its record behind, so the file itself is asked too. */
  currentLock(): Promise<ForeignLock | undefined> {
    return reporting("Failed to read the state lock", this.location, async () => {
      const holder = await this.holder();
      return holder && (await this.file.isLockedByAnother()) ? { kind: "held", holder } : undefined;
    });
  }

  private async holder(): Promise<LockInfo | undefined> {
    return parseLockInfo((await ifPresent(readFile(this.lockInfoPath, "utf8"))) ?? "");
  }

  /** With `-state-out`, the state that is about to be overwritten is not the one that the run read. */
  private async backUpOutput(): Promise<void> {
    if (!this.hasUnreadOutput) return;
    const overwritten = await ifPresent(readFile(this.paths.output));
    if (overwritten?.length) await this.backUp(overwritten);
    this.hasUnreadOutput = false;
  }

  private async version(): Promise<string> {
    const found = await ifPresent(stat(this.source, { bigint: true }));
    return found?.isFile() ? `${found.ino} ${found.size} ${found.mtimeNs}` : "";
  }
}

export function open(settings: Settings, { dir, localPaths = {} }: BackendContext): Backend {
  const workspaceDir = resolve(dir, settings.string("workspace_dir") ?? `${STATE_NAME}.d`);
  return {
    async workspaces() {
      const entries = await reporting("Failed to list workspaces", workspaceDir, () =>
        ifPresent(readdir(workspaceDir, { withFileTypes: true })),
      );
      const names = (entries ?? []).filter((entry) => entry.isDirectory()).map(({ name }) => name);
      return [DEFAULT_WORKSPACE, ...names.filter((name) => name !== DEFAULT_WORKSPACE).sort(compareText)];
    },
    store(workspace) {
      const usual =
        workspace === DEFAULT_WORKSPACE
          ? (settings.string("path") ?? STATE_NAME)
          : join(workspaceDir, workspace, STATE_NAME);
      const { statePath = usual, stateOutPath = statePath, backupSuffix = ".backup" } = localPaths;
      const { backupPath = stateOutPath + backupSuffix } = localPaths;
      const output = resolve(dir, stateOutPath);
      const backup = backupPath === NO_BACKUP ? undefined : resolve(dir, backupPath);
      // Relative, so that a journal still finds its state after the stack's folder has moved.
      const nearby = relative(dir, output);
      const location = nearby.startsWith("..") && isAbsolute(stateOutPath) ? output : nearby;
      return Promise.resolve(new LocalStore(location, { input: resolve(dir, statePath), output, backup }));
    },
    deleteWorkspace: (workspace) =>
      reporting("Failed to delete the workspace", workspaceDir, () =>
        rm(join(workspaceDir, workspace), { recursive: true, force: true }),
      ),
    close: () => Promise.resolve(),
  };
}

export const schema = settingsSchema({ path: STRING, workspace_dir: STRING });
