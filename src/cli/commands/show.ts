import * as api from "../../api.js";
import type { Plan } from "../../plan/plan.js";
import { diagnosticJson } from "../../render/json/diagnostics.js";
import { stateJson, storedObjectJson } from "../../render/json/state.js";
import { renderPlan } from "../../render/plan/plan.js";
import { renderState, renderStoredObject } from "../../render/state.js";
import { printable } from "../../render/text.js";
import type { Command, Invocation } from "../command.js";
import { JSON_INTO, JSON_OUTPUT, SHOW_SENSITIVE, STATE, VARIABLE_FLAGS } from "../common-flags.js";
import { booleanFlag, textFlag, UsageError } from "../flags.js";
import { stackOptions } from "../options.js";
import { jsonPrinter } from "../output/json-file.js";
import { conclude, diffStyle } from "../output/outcome.js";
import { selectorOf } from "../output/selection.js";

const PLAN = textFlag("plan", "FILE", "Show this saved plan.");
const CURRENT_STATE = booleanFlag("state", "Show the current state, which is the default.");

/** The plans of many stacks each have a heading, or a line of JSON. */
async function printPlan(invocation: Invocation, plan: Plan, stack?: string): Promise<void> {
  const { flags, terminal } = invocation;
  jsonPrinter(invocation)?.printAll((await import("../../render/json/plan.js")).planJson(plan, stack));
  if (flags.get(JSON_OUTPUT)) return;
  if (stack !== undefined) terminal.print(`\n=== ${printable(stack)} ===\n`);
  terminal.printAll(renderPlan(plan, diffStyle(invocation)));
}

const CONFIG = booleanFlag("config", "With -json: show the configuration.");
const MODULE = textFlag("module", "DIR", "With -json: show one module's declarations. It needs no init.");

async function showConfiguration(invocation: Invocation): Promise<number> {
  const printer = jsonPrinter(invocation);
  if (!printer) throw new UsageError("Missing flag", "-config and -module need -json.");
  const result = await api.showConfig({ ...stackOptions(invocation), module: invocation.flags.get(MODULE) });
  const { configurationText } = await import("../../render/json/configuration.js");
  if (result.root) printer.print(configurationText(result.root, result.schemas));
  return conclude(invocation, result);
}

export const show: Command = {
  operands: "[FILE]",
  description: "FILE is a saved plan or a state file. The JSON forms hold sensitive values.",
  flags: [JSON_OUTPUT, JSON_INTO, PLAN, CURRENT_STATE, CONFIG, MODULE, SHOW_SENSITIVE, ...VARIABLE_FLAGS],
  examples: ["show", "show staging.plan", "show -json staging.plan", "show -json -config"],
  async run(invocation) {
    const { flags, operands, terminal } = invocation;
    const files = [...operands, ...flags.all(PLAN)];
    const written = [flags.get(CONFIG), flags.has(MODULE)].filter(Boolean);
    if (files.length + written.length + Number(flags.get(CURRENT_STATE) ?? 0) > 1) {
      throw new UsageError("Incompatible flags", "Give only one of -state, -plan, -config, -module and a file.");
    }
    if (written.length > 0) return showConfiguration(invocation);
    const [file] = files;
    const json = flags.get(JSON_OUTPUT);
    const result = await api.show({ ...stackOptions(invocation), statePath: undefined, file, forDisplay: !json });
    if (conclude(invocation, result) !== 0) return 1;
    const style = diffStyle(invocation);
    const { plan, stacks, state, values, schemas, remoteSecrets } = result;
    const decoded = state && values && schemas && { state, values, schemas, remoteSecrets };
    if (plan) await printPlan(invocation, plan);
    else if (stacks) for (const one of stacks) await printPlan(invocation, one.plan, one.dir);
    else {
      jsonPrinter(invocation)?.printAll(stateJson(decoded));
      if (!json) terminal.printAll(decoded ? renderState(decoded, style) : ["No state.\n"]);
    }
    return 0;
  },
};

export const showObject: Command = {
  operands: "ADDRESS",
  flags: [JSON_OUTPUT, JSON_INTO, STATE, SHOW_SENSITIVE, ...VARIABLE_FLAGS],
  examples: ["state show aws_vpc.main", "state show 'module.site[\"blue\"].aws_instance.web[0]'"],
  async run(invocation) {
    const [address = ""] = invocation.operands;
    const result = await api.show({ ...stackOptions(invocation), address, forDisplay: true });
    const { state, values, schemas, remoteSecrets } = result;
    const [object] = state?.objects.values() ?? [];
    const decoded = state && values && schemas && { state, values, schemas, remoteSecrets };
    const json = invocation.flags.get(JSON_OUTPUT);
    const diagnostics = result.diagnostics.map((one) => diagnosticJson(one, selectorOf(invocation)));
    const printer = jsonPrinter(invocation);
    printer?.print(storedObjectJson(object, values, diagnostics));
    if (json) return result.ok ? 0 : 1;
    const text = object && decoded && renderStoredObject(object, decoded, diffStyle(invocation));
    return conclude(invocation, result, text);
  },
};
