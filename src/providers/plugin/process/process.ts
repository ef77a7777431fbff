// A provider's process, from its start to its end, and what it writes to its log.
import { spawn, type ChildProcessByStdio } from "node:child_process";
import type { Readable } from "node:stream";
import { isatty } from "node:tty";
import type { Environment } from "../../../config/files.js";
import { readLines } from "../../lines.js";
import { within } from "../../within.js";
import { CrashLog } from "./crash-log.js";
import { reapOnExit } from "./reaper.js";

export type ProcessOptions = Readonly<{
  dir: string;
  env: Environment;
  /** Removed when the process ends. */
  socketDir: string;
  onLogLine: (line: string) => void;
}>;

const LAST_WORDS_LIMIT_MS = 1000;

export class ProviderProcess {
  /** Says how it ended. */
  readonly exited: Promise<string>;
  readonly firstLine: Promise<string>;
  private readonly logEnded: Promise<unknown>;
  private readonly crashLog = new CrashLog();
  private explanation: Promise<string> | undefined;

  /** Rejects with the system's error when the file cannot be run. */
  static async start(path: string, options: ProcessOptions): Promise<ProviderProcess> {
    const child = spawn(path, [], {
      cwd: options.dir,
      env: options.env,
      stdio: ["ignore", "pipe", "pipe"],
      // Providers ignore Ctrl-C, but not the SIGTERM that a CI runner sends to a whole process group.
      // On a terminal they stay in its session, where a credential helper can prompt.
      detached: process.platform !== "win32" && !isatty(0),
      windowsHide: true,
    });
    if (child.pid === undefined) await new Promise((_, reject) => child.on("error", reject));
    return new ProviderProcess(child, options);
  }

  private constructor(
    private readonly child: ChildProcessByStdio<null, Readable, Readable>,
    { socketDir, onLogLine }: ProcessOptions,
  ) {
    reapOnExit(child, socketDir);
    this.exited = new Promise((resolve) => {
      child.on("error", (error) => resolve(`The process could not be ended: ${error.message}.`));
      child.on("exit", (code, cause) => resolve(`The process ${cause ? `got ${cause}` : `exited with code ${code}`}.`));
    });
    this.firstLine = new Promise((resolve) => readLines(child.stdout, resolve));
    this.logEnded = new Promise((resolve) => child.stderr.on("close", resolve));
    readLines(child.stderr, (line) => {
      this.crashLog.add(line);
      onLogLine(line);
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  async kill(): Promise<void> {
    this.child.kill("SIGKILL");
    await this.exited;
    // A program that the provider started may hold the pipes open.
    this.child.stdout.destroy();
    this.child.stderr.destroy();
  }

  withLog(text: string): string {
    const log = this.crashLog.text();
    return log ? `${text} Its log ends:\n\n${log}` : text;
  }

  /** Ends the process if it has not ended, and says how it did. */
  explainLoss(): Promise<string> {
    return (this.explanation ??= this.awaitLastWords());
  }

  private async awaitLastWords(): Promise<string> {
    await within(LAST_WORDS_LIMIT_MS, Promise.all([this.exited, this.logEnded]));
    await this.kill();
    return this.withLog(await this.exited);
  }
}
