import { listModules } from "../../api.js";
import { modulesJson, renderModules } from "../../render/requirements.js";
import type { Command } from "../command.js";
import { JSON_OUTPUT, VARIABLE_FLAGS } from "../common-flags.js";
import { stackOptions } from "../options.js";
import { conclude } from "../output/outcome.js";

export const modules: Command = {
  flags: [JSON_OUTPUT, ...VARIABLE_FLAGS],
  examples: ["modules", "modules -json"],
  async run(invocation) {
    const result = await listModules(stackOptions(invocation));
    const render = invocation.flags.get(JSON_OUTPUT) ? modulesJson : renderModules;
    return conclude(invocation, result, render(result.modules ?? []));
  },
};
