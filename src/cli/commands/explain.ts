import * as api from "../../api.js";
import * as flag from "../common-flags.js";
import type { ExplainOptions } from "../../commands/explain/explained-plan.js";
import { renderGraph } from "../../render/graph/formats.js";
import { renderWhy, renderWhyJson } from "../../render/graph/why.js";
import type { Command, Invocation } from "../command.js";
import { booleanFlag, choiceFlag, countFlag, textFlag, UsageError } from "../flags.js";
import { askFor, runOptions } from "../options.js";
import { conclude } from "../output/outcome.js";

const PLAN = textFlag("plan", "FILE", "Explain this saved plan; the same as giving PLAN.");
const LOCK = booleanFlag(
  flag.LOCK.name,
  "Lock the state. Default: false, so that a running teardown can be explained.",
);
const FORMAT = choiceFlag("format", ["dot", "mermaid", "json"], "Default: dot.");
const ADDRESS = textFlag("address", "ADDRESS", "Draw only this, what it waits for, and what waits for it.");
const CYCLE = countFlag("cycle", "Draw only the Nth cycle: of references, or one that lost a recorded edge.");

const MODES = {
  plan: "normal",
  apply: "normal",
  "plan-destroy": "destroy",
  "plan-refresh-only": "refresh-only",
} as const;
const TYPE = choiceFlag(
  "type",
  Object.keys(MODES) as (keyof typeof MODES)[],
  "Which plan to make and draw. Default: plan-destroy.",
);
/** Scripts for the stock engines pass them. */
const NO_EFFECT = [
  booleanFlag("draw-cycles", "No effect: the edges that cycles lose are always drawn."),
  textFlag("module-depth", "N", "No effect, as in the stock engines."),
];

/** They shape the destroy plan, so they mean nothing with a saved one. */
const PLANNING_FLAGS = [
  ...flag.TARGET_FLAGS,
  flag.FOLLOW_STATE,
  flag.ACCEPT_SCOPE,
  flag.KEEP_PROTECTED,
  flag.UNPROTECT,
  flag.REFRESH,
];

const SHARED_FLAGS = [
  PLAN,
  ...flag.VARIABLE_FLAGS,
  ...PLANNING_FLAGS,
  flag.RETRY_FOR,
  flag.INPUT,
  LOCK,
  flag.LOCK_TIMEOUT,
  ...flag.PLACE_FLAGS,
];

const SUBJECT = "It explains the plan that destroy would make, unless it is given a saved plan. Nothing is changed.";

function explainOptions(invocation: Invocation, operand: string | undefined): ExplainOptions {
  const { flags } = invocation;
  if (operand !== undefined && flags.has(PLAN))
    throw new UsageError("Incompatible flags", "Give one saved plan, not two.");
  const planFile = operand ?? flags.get(PLAN);
  const fixed = planFile === undefined ? undefined : PLANNING_FLAGS.find((candidate) => flags.has(candidate));
  if (fixed)
    throw new UsageError("Incompatible flags", `A saved plan is explained as it is. Give -${fixed.name} to plan.`);
  // Standard output is for the answer alone.
  return { ...runOptions(invocation), planFile, ask: askFor(invocation, "stderr") };
}

export const why: Command = {
  operands: "ADDRESS [PLAN]",
  description: SUBJECT,
  flags: [flag.JSON_OUTPUT, ...SHARED_FLAGS],
  examples: ["why aws_subnet.app", "why -json module.network", "why aws_security_group.web staging.plan"],
  interruptible: true,
  async run(invocation) {
    const { flags, operands, terminal } = invocation;
    const [address = "", planFile] = operands;
    const result = await api.why({ ...explainOptions(invocation, planFile), address });
    const { explanations = [] } = result;
    const text = flags.get(flag.JSON_OUTPUT) ? renderWhyJson(explanations) : renderWhy(explanations, terminal.style);
    return conclude(invocation, result, text);
  },
};

export const graph: Command = {
  operands: "[PLAN]",
  description: `${SUBJECT} An arrow leads from the step that goes first, and is labelled with the reason.`,
  flags: [FORMAT, flag.JSON_OUTPUT, ADDRESS, CYCLE, TYPE, ...SHARED_FLAGS, ...NO_EFFECT],
  examples: ["graph", "graph -format=mermaid -address=module.network", "graph -cycle=1 staging.plan"],
  interruptible: true,
  async run(invocation) {
    const { flags, operands } = invocation;
    const format = flags.get(FORMAT) ?? (flags.get(flag.JSON_OUTPUT) ? "json" : "dot");
    if (flags.get(flag.JSON_OUTPUT) && format !== "json") {
      throw new UsageError("Incompatible flags", `Give -json or -format=${format}, not both.`);
    }
    const options = explainOptions(invocation, operands[0]);
    const type = MODES[flags.get(TYPE) ?? "plan-destroy"];
    const result = await api.graph({ ...options, type, address: flags.get(ADDRESS), cycle: flags.get(CYCLE) });
    return conclude(invocation, result, result.picture && renderGraph(result.picture, format));
  },
};
