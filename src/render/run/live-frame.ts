import { duration, inStack, paint, printable, shorten, type Ink, type Style } from "../text.js";
import { STEP_WORDS } from "./lines.js";
import type { ActiveStep, Progress } from "./progress.js";

export type Screen = Style & Readonly<{ columns: number; rows: number }>;

const MAX_STEP_LINES = 12;
const BAR_WIDTH = 24;

/** Joins the parts on as few lines as fit. */
function flow(parts: readonly (readonly [string, Ink?])[], screen: Screen): string[] {
  const lines: string[] = [];
  let used = Infinity;
  for (const [text, ink] of parts) {
    const fitted = shorten(text, screen.columns - 1);
    const painted = ink ? paint(screen, ink, fitted) : fitted;
    const fits = used + 2 + text.length < screen.columns;
    lines.push(fits ? `${lines.pop()}  ${painted}` : painted);
    used = fits ? used + 2 + text.length : text.length;
  }
  return lines;
}

/** The end of an address says most about it, so a long one loses its start. */
function stepLines({ step, stack, since, reason }: ActiveStep, now: number, screen: Screen): string[] {
  const status = `${reason ? "retrying" : STEP_WORDS[step.kind].doing.toLowerCase()} ${duration(now - since)}`;
  const room = Math.max(8, screen.columns - status.length - 5);
  const key = inStack(stack, printable(step.change.key));
  const line = shorten(`  ${key.length > room ? `…${key.slice(1 - room)}` : key}  ${status}`, screen.columns - 1);
  if (!reason) return [line];
  return [paint(screen, "yellow", line), paint(screen, "dim", shorten(`    ${reason}`, screen.columns - 1))];
}

/** The block that a terminal redraws: the steps in trouble, the oldest running ones, and the totals. */
export function renderLiveFrame(progress: Progress, now: number, screen: Screen): string {
  const { total, done, failed, startedAt = now } = progress;
  const active = [...progress.active.values()];
  const retrying = active.filter(({ reason }) => reason);
  const running = active.filter(({ reason }) => !reason);
  const remaining = progress.remainingMs(now);
  const filled = Math.floor((BAR_WIDTH * done) / Math.max(1, total));
  const bar = screen.columns < 2 * BAR_WIDTH ? "" : ` [${"#".repeat(filled).padEnd(BAR_WIDTH, ".")}]`;
  const heading = flow(
    [
      [`${progress.tearsDown ? "Destroying" : "Applying"}${bar}`, "bold"],
      [`${duration(now - startedAt)} elapsed`],
      ...(remaining === undefined ? [] : [[`about ${duration(remaining)} left`] as const]),
    ],
    screen,
  );
  const totals = flow(
    [
      [`${done} done`, "green"],
      [`${running.length} running`],
      [`${retrying.length} retrying`, retrying.length > 0 ? "yellow" : undefined],
      [`${total - done - failed - active.length} waiting`],
      [`${failed} failed`, failed > 0 ? "red" : undefined],
    ],
    screen,
  );

  const room = Math.min(MAX_STEP_LINES, screen.rows - heading.length - totals.length - 3);
  const lines: string[] = [];
  let shown = 0;
  for (const step of [...retrying, ...running]) {
    const more = stepLines(step, now, screen);
    if (lines.length + more.length > room) break;
    lines.push(...more);
    shown++;
  }
  if (shown < active.length && room >= 0) lines.push(`  and ${active.length - shown} more`);
  return ["", ...heading, ...totals, ...lines].join("\n");
}
