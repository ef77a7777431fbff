import * as api from "../../api.js";
import * as flag from "../common-flags.js";
import { warning, withNext } from "../../base/diagnostic.js";
import { hasChanges, type Plan } from "../../index.js";
import { commandNote, commandText, renderCommand } from "../../render/command-line.js";
import { renderMarkdownSummary } from "../../render/run/markdown.js";
import { printable } from "../../render/text.js";
import type { ApplyResult, RunOptions } from "../../run/options.js";
import { applyAllStacks, planAllStacks } from "../all-stacks.js";
import type { Command, Invocation } from "../command.js";
import { booleanFlag, textFlag, UsageError } from "../flags.js";
import { runOptions } from "../options.js";
import { commandWith, nextRun, NOT_IN_PLAN } from "../output/next-command.js";
import { openReceipt, openReport, RECEIPT, REPORT, writeJobSummary } from "../output/report-file.js";
import { selectorOf } from "../output/selection.js";
import { confirmChanges } from "../prompt.js";
import { openView } from "../views/open-view.js";

const OUT = textFlag("out", "FILE", "Save the plan, for apply.");
const GENERATE = textFlag("generate-config-out", "FILE", "Write the resource blocks that imports lack to a new file.");
const DETAILED_EXITCODE = booleanFlag("detailed-exitcode", "Exit 0 for no changes, 1 for an error, 2 for changes.");
const EVENTS = booleanFlag(flag.JSON_OUTPUT.name, "Print one JSON event a line.");

const MODE_FLAGS = [flag.DESTROY, flag.REFRESH_ONLY, flag.REPLACE, flag.INVOKE];

const EXIT_CHANGES = 2;

const REFRESH_FLAGS = [
  ...flag.VARIABLE_FLAGS,
  ...flag.TARGET_FLAGS,
  flag.RETRY_FOR,
  flag.FOLLOW_STATE,
  flag.ACCEPT_SCOPE,
  flag.REFRESH,
  flag.PARALLELISM,
  flag.INPUT,
  ...flag.LOCK_FLAGS,
  ...flag.STATE_FILE_FLAGS,
  REPORT,
  EVENTS,
  flag.JSON_INTO,
  flag.CONCISE,
  flag.SHOW_SENSITIVE,
  ...flag.WARNING_FLAGS,
];

const RUN_FLAGS = [
  flag.MINIMAL_REFRESH,
  flag.FULL_PLAN,
  flag.KEEP_PROTECTED,
  flag.UNPROTECT,
  flag.SWEEP,
  flag.TAG,
  flag.ALL,
  flag.STACKS_AT_ONCE,
  flag.FROM,
  flag.BACKEND_CONFIG,
  ...REFRESH_FLAGS,
];

const UNSUPPORTED = { policies: "Policies are a part of HCP Terraform." };

/** A saved plan is applied whole, so a flag that would narrow or change it must not seem to have worked. */
const FIXED_BY_PLAN = [...flag.TARGET_FLAGS, flag.REPLACE, flag.UNPROTECT, flag.KEEP_PROTECTED, flag.SWEEP, flag.TAG];

export const plan: Command = {
  description: "Nothing is changed, and state is not written.",
  flags: [OUT, GENERATE, DETAILED_EXITCODE, ...MODE_FLAGS, ...RUN_FLAGS],
  unsupported: UNSUPPORTED,
  examples: ["plan", "plan -var-file=staging.tfvars -out=staging.plan", "plan -destroy -target=module.cache"],
  interruptible: true,
  streams: true,
  async run(invocation) {
    const plans = await (invocation.flags.get(flag.ALL) ? planStacks(invocation) : planStack(invocation));
    if (!plans) return 1;
    return invocation.flags.get(DETAILED_EXITCODE) && plans.some(hasChanges) ? EXIT_CHANGES : 0;
  },
};

export const apply: Command = {
  operands: "[PLAN]",
  description: "It shows a plan and asks first. A plan that was saved with plan -out is applied without asking.",
  flags: [flag.AUTO_APPROVE, flag.SUPPRESS_FORGET_ERRORS, ...MODE_FLAGS, RECEIPT, flag.SEARCH, ...RUN_FLAGS],
  unsupported: UNSUPPORTED,
  examples: ["apply", "apply -auto-approve -var region=eu-west-1", "apply staging.plan"],
  interruptible: true,
  streams: true,
  run: runApply,
};

export const destroy: Command = {
  description:
    "It needs only the providers' settings and the protections from the configuration, retries what is blocked, " +
    "and ends by naming whatever is left and why.",
  flags: [flag.AUTO_APPROVE, flag.SUPPRESS_FORGET_ERRORS, RECEIPT, flag.SEARCH, ...RUN_FLAGS],
  unsupported: UNSUPPORTED,
  examples: [
    "destroy",
    "destroy -auto-approve -retry-for=15m",
    "destroy -sweep -receipt=receipt.json",
    "destroy -all",
    "destroy -from=s3://states/env:/pr-7/app.tfstate",
    "destroy -keep-protected",
    "destroy -unprotect=aws_s3_bucket.logs",
  ],
  interruptible: true,
  streams: true,
  run: runApply,
};

export const sweep: Command = {
  description:
    "It is for a stack whose state is lost. It needs only the provider blocks, and deletes what has every tag " +
    "that is given, in the account, region, subscription or cluster of each. What state holds stays.",
  flags: [
    ...[flag.TAG, flag.AUTO_APPROVE, flag.KEEP_PROTECTED, flag.UNPROTECT, flag.RETRY_FOR, flag.PARALLELISM, flag.INPUT],
    ...[...flag.VARIABLE_FLAGS, ...flag.LOCK_FLAGS, RECEIPT, REPORT, EVENTS, flag.JSON_INTO, ...flag.WARNING_FLAGS],
  ],
  examples: ["sweep -tag=env=pr-7", "sweep -tag=env=pr-7 -tag=team=shop -auto-approve -receipt=receipt.json"],
  interruptible: true,
  streams: true,
  run(invocation) {
    const approve = asksFirst(invocation) ? (planned: Plan) => askApproval(invocation, planned) : undefined;
    return carryOut(invocation, ({ mode, replace, invoke, minimalRefresh, targets, excludes, tags = {}, ...options }) =>
      api.sweep({ ...options, tags, approve }),
    );
  },
};

export const refresh: Command = {
  description: "It asks no approval and shows no plan; apply -refresh-only does both.",
  flags: REFRESH_FLAGS,
  unsupported: { ...UNSUPPORTED, all: "Use apply -refresh-only -all." },
  examples: ["refresh", "refresh -target=module.network"],
  interruptible: true,
  streams: true,
  run: (invocation) => carryOut(invocation, api.refresh),
};

/** Gives no plans after a failure. */
async function planStacks(invocation: Invocation): Promise<Plan[] | undefined> {
  const out = invocation.flags.get(OUT) || undefined;
  if (invocation.flags.has(GENERATE))
    throw new UsageError("Incompatible flags", "-generate-config-out is for one stack, so it cannot go with -all.");
  const { ok, stacks = [] } = await planAllStacks(invocation, out);
  if (!ok) return undefined;
  const plans = stacks.flatMap(({ planned }) => planned?.plan ?? []);
  if (out && plans.some(hasChanges)) sayHowToApply(invocation, ["apply", "-all"], out);
  return plans;
}

function sayHowToApply(invocation: Invocation, command: readonly string[], out: string): void {
  if (invocation.flags.get(EVENTS)) return;
  const next = commandWith(invocation, command, NOT_IN_PLAN, [out]);
  // The plan holds the variables.
  const withheld = next.withheld.filter((name) => !name.startsWith("TF_VAR_"));
  invocation.terminal.print(
    renderCommand(`Saved the plan to: ${out}\n\nTo apply exactly this plan, run:`, { ...next, withheld }),
  );
}

async function planStack(invocation: Invocation): Promise<Plan[] | undefined> {
  const out = invocation.flags.get(OUT) || undefined;
  const options = runOptions(invocation);
  const writeReport = openReport(invocation);
  const { view, onEvent } = openView(invocation);
  const result = await api.plan({ ...options, out, generateConfigOut: invocation.flags.get(GENERATE), onEvent });
  writeJobSummary(invocation, (title) => renderMarkdownSummary(title, result, undefined, selectorOf(invocation)));
  view.end(result);
  const written = await writeReport((pages) => pages.renderReport({ ...result, selector: selectorOf(invocation) }));
  if (!written || !result.ok || !result.plan) return undefined;
  if (out && hasChanges(result.plan)) sayHowToApply(invocation, ["apply"], out);
  return [result.plan];
}

function asksFirst({ flags, operands }: Invocation): boolean {
  const asks = operands.length === 0 && !flags.get(flag.AUTO_APPROVE);
  if (asks && flags.get(EVENTS)) {
    throw new UsageError("Approval is needed", "With -json nothing is asked, so give -auto-approve or a saved plan.");
  }
  return asks;
}

async function runApply(invocation: Invocation): Promise<number> {
  const { flags, operands } = invocation;
  const [planFile] = operands;
  const asks = asksFirst(invocation);
  const fixed = planFile === undefined ? undefined : FIXED_BY_PLAN.find((candidate) => flags.has(candidate));
  if (fixed) throw new UsageError("Incompatible flags", `A saved plan is applied whole. Give -${fixed.name} to plan.`);
  if (flags.get(flag.ALL)) return (await applyAllStacks(invocation, planFile)).ok ? 0 : 1;
  const approve = asks ? (planned: Plan) => askApproval(invocation, planned) : undefined;
  // A saved plan approves only the leftovers that it lists.
  const approveMore = flags.get(flag.AUTO_APPROVE) ? () => Promise.resolve(true) : undefined;
  return carryOut(invocation, (options) => api.apply({ ...options, planFile, approve: approve ?? approveMore }));
}

async function carryOut(
  invocation: Invocation,
  operation: (options: RunOptions) => Promise<ApplyResult>,
): Promise<number> {
  const options = runOptions(invocation);
  const [writeReport, writeReceipt] = [openReport(invocation), openReceipt(invocation)];
  const { view, onEvent } = openView(invocation);
  const result = await operation({ ...options, onEvent });
  const { plan: planned, report } = result;
  const next = planned && report && nextRun(invocation, planned, report);
  if (planned && foundNothing(planned)) view.diagnostics([NOTHING_HERE]);
  const selector = selectorOf(invocation);
  writeJobSummary(invocation, (title) => renderMarkdownSummary(title, result, next, selector));
  view.endApply(result, next);
  const written = await writeReport((pages) =>
    pages.renderReport({
      ...result,
      selector,
      nextCommand: next && commandText(next),
      nextNote: next && commandNote(next),
    }),
  );
  const isReceipted = await writeReceipt(({ renderReceipt }) => renderReceipt(result));
  return written && isReceipted && result.ok && !result.declined ? 0 : 1;
}

const NOTHING_HERE = withNext(
  warning(
    "no-configuration",
    "Nothing to destroy here",
    "This directory has no configuration, and no objects in state.",
  ),
  "To destroy the stacks under it, run",
  "destroy",
  "-all",
);

function foundNothing({ mode, config, changes, drift, kept }: Plan): boolean {
  return mode === "destroy" && !config.exists && changes.length + drift.length + kept.length === 0;
}

function askApproval(invocation: Invocation, { mode, basis }: Plan): Promise<boolean> {
  const current = basis?.workspace ?? "default";
  const isSaid = mode === "destroy" && invocation.terminal.isScreen;
  const remark = current === "default" || isSaid ? undefined : `The workspace is "${printable(current)}".`;
  return confirmChanges(invocation, mode, remark);
}
