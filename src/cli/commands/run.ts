import { printable, showWorkspace } from "../../commands.js";
import * as library from "../../index.js";
import { ALL, STACKS_AT_ONCE, runAllStacks } from "../all-stacks.js";
import type { Command, Invocation } from "../command.js";
import { UsageError, booleanFlag, textFlag } from "../flags.js";
import { commandLine, nextRun } from "../next-command.js";
import { planOptions, stackOptions } from "../options.js";
import { confirm } from "../prompt.js";
import { REPORT, openReport } from "../report-file.js";
import * as flag from "../common-flags.js";
import { openView } from "../views/open-view.js";

const OUT = textFlag("out", "FILE", "Save the plan, for apply.");
const DETAILED_EXITCODE = booleanFlag("detailed-exitcode", "Exit 0 for no changes, 1 for an error, 2 for changes.");
const EVENTS = booleanFlag(flag.JSON_OUTPUT.name, "Print one JSON event a line.");

const MODE_FLAGS = [flag.DESTROY, flag.REFRESH_ONLY, flag.REPLACE];

const RUN_FLAGS = [
  ...flag.VARIABLE_FLAGS,
  ...flag.TARGET_FLAGS,
  ...flag.TEARDOWN_FLAGS,
  ALL,
  STACKS_AT_ONCE,
  flag.REFRESH,
  flag.PARALLELISM,
  flag.INPUT,
  ...flag.LOCK_FLAGS,
  ...flag.STATE_FILE_FLAGS,
  REPORT,
  EVENTS,
  flag.CONCISE,
  flag.SHOW_SENSITIVE,
  ...flag.WARNING_FLAGS,
];

const UNSUPPORTED = {
  "generate-config-out": "Write the resource blocks yourself, or generate them with a stock engine first.",
  deprecation: "Warnings of deprecated variables and outputs cannot be filtered; -compact-warnings shortens them.",
  invoke: "It does not run provider actions.",
  "json-into": "Use -json, and redirect standard output.",
};

/** A saved plan is applied whole, so a flag that would narrow or change it must not seem to have worked. */
const FIXED_BY_PLAN = [...flag.TARGET_FLAGS, flag.REPLACE, flag.UNPROTECT, flag.KEEP_PROTECTED];

export const plan: Command = {
  description: "Nothing is changed, and state is not written.",
  flags: [OUT, DETAILED_EXITCODE, ...MODE_FLAGS, ...RUN_FLAGS],
  unsupported: UNSUPPORTED,
  examples: ["plan", "plan -var-file=staging.tfvars -out=staging.plan", "plan -destroy -target=module.cache"],
  interruptible: true,
  async run(invocation) {
    const { flags, terminal } = invocation;
    const out = flags.get(OUT) || undefined;
    if (flags.get(ALL)) return runAllStacks(invocation, { out, detailed: flags.get(DETAILED_EXITCODE) });
    const options = planOptions(invocation);
    const writeReport = openReport(invocation);
    const view = openView(invocation);
    const result = await library.plan({ ...options, out, onEvent: (event) => view.event(event) });
    view.endPlan(result);
    if (!(await writeReport(result)) || !result.ok || !result.plan) return 1;
    const changes = library.hasChanges(result.plan);
    if (out && changes && !flags.get(EVENTS)) {
      const next = commandLine(invocation, ["apply", out]);
      terminal.print(printable(`\nSaved the plan to: ${out}\n\nTo apply exactly this plan, run:\n    ${next}\n`));
    }
    return changes && flags.get(DETAILED_EXITCODE) ? 2 : 0;
  },
};

export const apply: Command = {
  operands: "[PLAN]",
  description: "It shows a plan and asks first. A plan that was saved with plan -out is applied without asking.",
  flags: [flag.AUTO_APPROVE, ...MODE_FLAGS, ...RUN_FLAGS],
  unsupported: UNSUPPORTED,
  examples: ["apply", "apply -auto-approve -var region=eu-west-1", "apply staging.plan"],
  interruptible: true,
  run: runApply,
};

export const destroy: Command = {
  description:
    "It needs only the providers' settings and the protections from the configuration, retries what is blocked, " +
    "and ends by naming whatever is left and why.",
  flags: [flag.AUTO_APPROVE, ...RUN_FLAGS],
  unsupported: UNSUPPORTED,
  examples: [
    "destroy",
    "destroy -auto-approve -retry-for=15m",
    "destroy -all",
    "destroy -keep-protected",
    "destroy -unprotect=aws_s3_bucket.logs",
  ],
  interruptible: true,
  run: runApply,
};

export const refresh: Command = {
  description: "It asks no approval and shows no plan; apply -refresh-only does both.",
  flags: RUN_FLAGS,
  unsupported: UNSUPPORTED,
  examples: ["refresh", "refresh -target=module.network"],
  interruptible: true,
  run: runApply,
};

async function runApply(invocation: Invocation): Promise<number> {
  const { flags, operands, name } = invocation;
  if (flags.get(ALL)) return runAllStacks(invocation);
  const [planFile] = operands;
  const asks = planFile === undefined && name !== "refresh" && !flags.get(flag.AUTO_APPROVE);
  if (asks && flags.get(EVENTS)) {
    throw new UsageError("Approval is needed", "With -json nothing is asked, so give -auto-approve or a saved plan.");
  }
  const fixed = planFile === undefined ? undefined : FIXED_BY_PLAN.find((candidate) => flags.has(candidate));
  if (fixed) throw new UsageError("Incompatible flags", `A saved plan is applied whole. Give -${fixed.name} to plan.`);

  const options = planOptions(invocation);
  const writeReport = openReport(invocation);
  const view = openView(invocation);
  const result = await library.apply({
    ...options,
    planFile,
    looksAhead: name === "refresh",
    approve: asks ? (planned) => approve(invocation, planned) : undefined,
    onEvent: (event) => view.event(event),
  });
  const { plan: planned, report } = result;
  const next = !result.ok && planned && report ? nextRun(invocation, planned, report) : undefined;
  view.endApply(result, next);
  const written = await writeReport({ ...result, nextCommand: next?.command });
  return written && result.ok && !result.declined ? 0 : 1;
}

const QUESTIONS: Readonly<Record<library.PlanMode, string>> = {
  normal: "Do you want to perform these actions?",
  destroy: "Do you really want to destroy all resources shown above? This cannot be undone.",
  "refresh-only": "Do you want to record these changes in state?",
};

async function approve(invocation: Invocation, planned: library.Plan): Promise<boolean> {
  const { current: workspace = "default" } = await showWorkspace(stackOptions(invocation));
  const where = workspace === "default" ? "" : `\n  The workspace is "${printable(workspace)}".`;
  return confirm(invocation, QUESTIONS[planned.mode] + where);
}
