import type { RunEvent } from "../../index.js";
import { progressLine, stillRunningLines } from "../../render/run/lines.js";
import { renderLiveFrame } from "../../render/run/live-frame.js";
import { Progress } from "../../render/run/progress.js";
import type { Invocation } from "../command.js";
import { CONCISE } from "../common-flags.js";
import type { Terminal } from "../terminal.js";
import { TICK_MS } from "./view.js";

const FRAME_MS = 125;

type Screen = ((text: string) => void) & { clear(): void };

/** A block of lines under the ordinary output, redrawn while steps run. */
class LiveView {
  private screen: Screen | undefined;
  private stopped = false;
  private readonly timer = setInterval(() => this.draw(), FRAME_MS).unref();

  constructor(
    private readonly terminal: Terminal,
    private readonly progress: Progress,
  ) {
    void import("log-update").then(({ createLogUpdate }) => {
      if (this.stopped) return;
      // Hiding the cursor would install signal handlers of the library's own.
      terminal.overlay = this.screen = createLogUpdate(process.stdout, { showCursor: true });
    });
  }

  stop(): void {
    this.stopped = true;
    clearInterval(this.timer);
    this.screen?.clear();
    this.terminal.overlay = undefined;
  }

  private draw(): void {
    const { terminal } = this;
    if (terminal.isAsking) return;
    terminal.flush();
    this.screen?.(renderLiveFrame(this.progress, Date.now(), { ...terminal.style, ...terminal.size }));
  }
}

/** A line for each event that is news, and under them, on a terminal, the live view. */
export class ProgressView {
  readonly progress = new Progress();
  private readonly terminal: Terminal;
  private readonly concise: boolean;
  private readonly timer = setInterval(() => this.remind(), TICK_MS).unref();
  private live: LiveView | undefined;

  constructor({ terminal, flags }: Invocation) {
    this.terminal = terminal;
    this.concise = flags.get(CONCISE) ?? false;
  }

  event(event: RunEvent, stack: string | undefined): void {
    const { terminal, progress, concise } = this;
    const isNews = progress.record(event, Date.now(), stack);
    if (event.type === "run-start" && event.steps.length > 0 && terminal.interactive && !concise) {
      this.live ??= new LiveView(terminal, progress);
    }
    const isInLiveView = this.live && event.type === "step-start";
    const line = isNews && !isInLiveView ? progressLine(event, stack) : undefined;
    if (line?.trouble) terminal.printError(line.text);
    else if (line && !concise) terminal.print(line.text);
  }

  stop(): void {
    clearInterval(this.timer);
    this.live?.stop();
  }

  private remind(): void {
    if (!this.live && !this.concise) this.terminal.printAll(stillRunningLines(this.progress, Date.now()));
  }
}
