import { renderLiveFrame } from "../../render/run/live-frame.js";
import type { Progress } from "../../render/run/progress.js";
import type { Terminal } from "../terminal.js";

const FRAME_MS = 125;

type Screen = ((text: string) => void) & { clear(): void };

/** A block of lines under the ordinary output, redrawn while steps run. */
export class LiveView {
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
