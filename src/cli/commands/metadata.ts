import { listFunctions } from "../../api.js";
import { functionsJson } from "../../render/json/schemas.js";
import type { Command } from "../command.js";
import { JSON_OUTPUT } from "../common-flags.js";
import { UsageError } from "../flags.js";
import { conclude } from "../output/outcome.js";
export const functions: Command = {
  flags: [JSON_OUTPUT],
  examples: ["metadata functions -json"],
  async run(invocation) {
    if (!invocation.flags.get(JSON_OUTPUT)) throw new UsageError("Missing flag", "metadata functions needs -json.");
    const result = await listFunctions({ dir: invocation.dir });
    if (result.functions) invocation.terminal.printAll(functionsJson(result.functions));
    return conclude(invocation, result);
  },
};
