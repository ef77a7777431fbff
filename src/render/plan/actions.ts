// Providers' actions, in a plan and in a run.
import { formatAction } from "../../addresses/action.js";
import { formatInstance } from "../../addresses/instance.js";
import type { ActionProgress } from "../../apply/events.js";
import type { Invocation, InvocationPlace } from "../../plan/plan.js";
import { nullValue } from "../../values/value.js";
import { compareBlock } from "../diff/compare.js";
import type { DiffStyle } from "../diff/difference.js";
import { sidesOf } from "../diff/object.js";
import { printBlock } from "../diff/print.js";
import { paint, printable, quoted, withoutColors } from "../text.js";

function occasion({ caller, trigger }: InvocationPlace): string {
  return caller ? ` (${trigger ? `${trigger.event} of` : "for"} ${formatInstance(caller)})` : "";
}

export function renderInvocation(invocation: Invocation, style: DiffStyle): string {
  const { address, config, schema } = invocation;
  const sides = sidesOf(nullValue(schema.type), config, style);
  const body = printBlock(compareBlock(sides, schema), { style, indent: "", symbols: true, whole: true });
  const heading = printable(`# ${formatAction(address)} will be invoked${occasion(invocation)}`);
  return `\n  ${paint(style, "bold", heading)}\n    action ${quoted(address.type)} ${quoted(address.name)} ${body}\n`;
}

const PHASES = { start: "Action started", complete: "Action complete", errored: "Action errored" };

export function actionMessage(event: ActionProgress): string {
  const { phase, address, line = "" } = event;
  const name = printable(formatAction(address));
  return phase === "progress"
    ? `${name}: ${withoutColors(line)}`
    : `${PHASES[phase]}: ${name}${printable(occasion(event))}`;
}
