import type { Leak } from "../commands/leaks/leaks.js";
import type { LeftoverReport } from "../inventory/leftovers/report.js";
import { leftoversJson } from "./json/receipt.js";
import { counted, oneLine, paint, type Style } from "./text.js";

function describe({ address, id, foundIn, released, doomedBecause }: Leak): string {
  const notes = [
    `last in ${foundIn}`,
    ...(released ? ["let go on purpose"] : []),
    ...(doomedBecause === undefined ? [] : ["if it were put back, the next apply would delete it"]),
  ];
  return `  ${oneLine(`${address}${id === undefined ? "" : ` [id=${id}]`}`)}\n      ${oneLine(notes.join("; "))}\n`;
}

export function renderLeakList(heading: string, leaks: readonly Leak[], style: Style): string {
  return leaks.length > 0 ? `\n${paint(style, "bold", heading)}\n${leaks.map(describe).join("")}` : "";
}

export function renderLeaks(searched: readonly string[], leaks: readonly Leak[], style: Style): string {
  if (searched.length === 0) return "";
  const [alive = [], gone = [], unknown = []] = ["alive", "gone", "unknown"].map((status) =>
    leaks.filter((leak) => leak.status === status),
  );
  return (
    renderLeakList("Alive, and no longer in state:", alive, style) +
    renderLeakList("No longer in state, and the provider could not tell whether they are alive:", unknown, style) +
    `\nCompared ${counted(searched.length, "earlier state")} with today's: ` +
    `${alive.length} alive, ${gone.length} gone, ${unknown.length} unknown.\n`
  );
}

export function leaksJson(
  searched: readonly string[],
  leaks: readonly Leak[],
  restored: ReadonlySet<Leak>,
  leftovers?: LeftoverReport,
): string {
  const objects = leaks.map((leak) => {
    const { address, id, status, released, foundIn, restoreAs } = leak;
    return {
      address,
      id,
      status,
      released,
      found_in: foundIn,
      restored_as: restored.has(leak) ? restoreAs : undefined,
    };
  });
  return `${JSON.stringify({ format_version: "1.0", searched, objects, leftovers: leftovers && leftoversJson(leftovers) })}\n`;
}
