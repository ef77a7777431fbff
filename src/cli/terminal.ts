import type { Style } from "../render/text.js";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Something drawn under the ordinary output, which must be wiped before more is printed. */
export type Overlay = Readonly<{ clear(): void }>;

const BATCH_CHARACTERS = 65_536;
const BATCH_MS = 25;

/** Standard output, written in batches, and standard error, kept in order with it. */
export class Terminal {
  overlay: Overlay | undefined;
  /** While a question waits for its answer, nothing is drawn over it. */
  isAsking = false;
  noColor = false;
  private pending = "";
  private timer: NodeJS.Timeout | undefined;
  private writeError: NodeJS.ErrnoException | undefined;

  constructor(private readonly env: Environment) {
    // A reader that goes away, such as `head`, must not end a run half-way.
    process.stdout.on("error", (error: NodeJS.ErrnoException) => (this.writeError ??= error));
    process.stderr.on("error", () => undefined);
  }

  get style(): Style {
    return this.styleFor(process.stdout);
  }

  get errorStyle(): Style {
    return this.styleFor(process.stderr);
  }

  /** Whether standard output goes to a screen, and not to a file or a program that parses it. */
  get isScreen(): boolean {
    return process.stdout.isTTY;
  }

  /** Whether a person is watching, on a terminal that can redraw lines. */
  get interactive(): boolean {
    const { TERM, CI, TF_IN_AUTOMATION, TF_LOG } = this.env;
    return process.stdout.isTTY && TERM !== "dumb" && !CI && !TF_IN_AUTOMATION && !TF_LOG;
  }

  get size(): Readonly<{ columns: number; rows: number }> {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  print(text: string): void {
    this.pending += text;
    if (this.pending.length >= BATCH_CHARACTERS) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  printAll(pieces: Iterable<string>): void {
    for (const piece of pieces) this.print(piece);
  }

  printError(text: string): void {
    if (!text) return;
    this.flush();
    this.overlay?.clear();
    process.stderr.write(text);
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.pending && !this.writeError) {
      this.overlay?.clear();
      process.stdout.write(this.pending);
    }
    this.pending = "";
  }

  /** Waits until all is written. False when output was lost that somebody wanted, as on a full disk. */
  async close(): Promise<boolean> {
    this.flush();
    await drained(process.stdout);
    const lost = this.writeError?.code === "EPIPE" ? undefined : this.writeError;
    if (lost) this.printError(`Error: Cannot write to standard output\n\n${lost.message}\n`);
    await drained(process.stderr);
    return !lost;
  }

  private styleFor(stream: NodeJS.WriteStream): Style {
    const { NO_COLOR, FORCE_COLOR, TERM } = this.env;
    const wanted = FORCE_COLOR ? FORCE_COLOR !== "0" : stream.isTTY && TERM !== "dumb";
    return { color: Boolean(wanted) && !NO_COLOR && !this.noColor };
  }
}

function drained(stream: NodeJS.WriteStream): Promise<void> {
  return new Promise((resolve) => stream.write("", () => setImmediate(resolve)));
}
