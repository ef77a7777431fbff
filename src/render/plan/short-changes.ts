// One line for each object of a destroy, under its module.
import { formatModule } from "../../addresses/instance.js";
import { groupBy } from "../../base/maps.js";
import type { Change } from "../../plan/plan.js";
import { shownIdOf } from "../../plan/secret-copies.js";
import { entryOf } from "../../values/value.js";
import { oneLine, paint, quoted, type Style } from "../text.js";
import { changeHeading } from "./change-heading.js";

/** Longer names are left to overflow, so that one of them does not push every id off the screen. */
const WIDEST_COLUMN = 48;

/** What a person knows the object by: its name where it has one, and its id. */
function identify(change: Change): string {
  const { before } = change;
  const id = shownIdOf(change);
  const name = [entryOf(before, "name"), entryOf(entryOf(before, "tags"), "Name")].find(
    (one) => one?.kind === "string",
  );
  const isPlain = name?.kind === "string" && !name.marks && !before.marks && !entryOf(before, "tags")?.marks;
  return [isPlain && name.value !== id && name.value && quoted(name.value), id].filter(Boolean).join("  ");
}

export function* renderShortChanges(changes: readonly Change[], style: Style): Generator<string> {
  for (const [module, members] of groupBy(changes, ({ address }) => formatModule(address.module))) {
    const nameOf = ({ key }: Change): string => oneLine(module ? key.slice(module.length + 1) : key);
    const width = members.reduce((most, change) => Math.max(most, nameOf(change).length), 0);
    yield `\n${paint(style, "bold", oneLine(module || "Root module"))} (${members.length})\n`;
    for (const change of members) {
      const { verdict, remarks } = changeHeading(change);
      const isDelete = change.action === "delete" && !change.leftAlive;
      const notes = oneLine([...(isDelete ? [] : [verdict]), ...remarks].join("; "));
      const name = nameOf(change).padEnd(Math.min(width, WIDEST_COLUMN));
      const parts = [
        name,
        paint(style, "dim", oneLine(identify(change))),
        notes && paint(style, "yellow", `(${notes})`),
      ];
      yield `  ${paint(style, "red", isDelete ? "-" : ".")} ${parts.filter(Boolean).join("  ").trimEnd()}\n`;
    }
  }
}
