import { readOutputs } from "../../api.js";
import { outputsJson, valueJson } from "../../render/json/state.js";
import { rawText, renderOutputs, renderValue } from "../../render/state.js";
import { printable } from "../../render/text.js";
import type { Command } from "../command.js";
import { JSON_INTO, JSON_OUTPUT, SHOW_SENSITIVE, STATE, VARIABLE_FLAGS } from "../common-flags.js";
import { booleanFlag, UsageError } from "../flags.js";
import { stackOptions } from "../options.js";
import { jsonFile } from "../output/json-file.js";
import { conclude, diffStyle } from "../output/outcome.js";

const RAW = booleanFlag("raw", "Print a string, number or boolean as it is, with no quotes and no line end.");

export const output: Command = {
  operands: "[NAME]",
  description: "A sensitive value is printed only when it is asked for by name, or with -json or -show-sensitive.",
  flags: [JSON_OUTPUT, JSON_INTO, RAW, SHOW_SENSITIVE, STATE, ...VARIABLE_FLAGS],
  examples: ["output", "output -raw url", "output -json"],
  async run(invocation) {
    const { flags, operands } = invocation;
    const [name] = operands;
    const json = flags.get(JSON_OUTPUT);
    const raw = flags.get(RAW);
    if (raw && json) throw new UsageError("Incompatible flags", "Give -raw or -json, not both.");
    if (raw && name === undefined) throw new UsageError("Too few arguments", "-raw needs the name of an output.");
    const result = await readOutputs({ ...stackOptions(invocation), name, forDisplay: name === undefined && !json });
    const { outputs = new Map<string, never>() } = result;
    const file = result.ok ? jsonFile(invocation) : undefined;
    if (name === undefined) {
      file?.print(outputsJson(outputs));
      // In JSON an empty object says that there are no outputs, so the warning is left out.
      if (json) return conclude(invocation, result.ok ? { ok: true, diagnostics: [] } : result, outputsJson(outputs));
      return conclude(invocation, result, renderOutputs(outputs, diffStyle(invocation)));
    }
    const value = outputs.get(name)?.value;
    if (!value) return conclude(invocation, result);
    file?.print(valueJson(value));
    if (!raw) return conclude(invocation, result, json ? valueJson(value) : renderValue(value));
    const text = rawText(value);
    if (text === undefined) {
      const detail = `-raw prints only strings, numbers and booleans, and "${name}" is none of those. Use -json.`;
      throw new UsageError("Unsupported value for raw output", detail);
    }
    return conclude(invocation, result, process.stdout.isTTY ? printable(text) : text);
  },
};
