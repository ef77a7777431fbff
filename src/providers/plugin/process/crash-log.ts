import { parseEntry, PLAIN_LEVEL } from "../calls/call-log.js";

const MAX_LINES = 40;
const MAX_LINE_LENGTH = 500;
const CRASH = /^(panic: |fatal error: |SIG[A-Z]+: )/;

/** Keeps what explains a provider's death. Entries below error level are left out: they hold whole requests. */
export class CrashLog {
  private lines: string[] = [];
  private crashed = false;
  /** An entry in plain text runs on until the next one begins. */
  private inQuietEntry = false;

  add(line: string): void {
    if (!this.crashed && CRASH.test(line)) {
      this.crashed = true;
      this.lines = [];
    }
    // Of a stack dump, the start is what matters.
    if (this.crashed) return this.lines.length < MAX_LINES ? this.keep(line) : undefined;
    if (line.startsWith("{")) {
      const message = line.includes('"@level":"error"') ? parseEntry(line)?.["@message"] : undefined;
      return typeof message === "string" ? this.keep(message) : undefined;
    }
    const level = PLAIN_LEVEL.exec(line)?.[1];
    if (level) this.inQuietEntry = level !== "ERROR" && level !== "FATAL";
    if (!this.inQuietEntry) this.keep(line);
  }

  text(): string {
    return this.lines.join("\n").trim();
  }

  private keep(line: string): void {
    // Part of a secret would escape redaction, so a long line is dropped whole.
    if (this.lines.push(line.length > MAX_LINE_LENGTH ? "(a long line)" : line) > MAX_LINES) this.lines.shift();
  }
}
