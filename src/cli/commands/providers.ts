import { listProviders, providerSchemas } from "../../api.js";
import { schemasJson } from "../../render/json/schemas.js";
import { renderRequirements } from "../../render/requirements.js";
import type { Command } from "../command.js";
import { JSON_OUTPUT, VARIABLE_FLAGS } from "../common-flags.js";
import { UsageError } from "../flags.js";
import { stackOptions } from "../options.js";
import { conclude } from "../outcome.js";

export const providers: Command = {
  flags: VARIABLE_FLAGS,
  unsupported: { "test-directory": "It does not read test files." },
  examples: ["providers"],
  async run(invocation) {
    const result = await listProviders(stackOptions(invocation));
    return conclude(invocation, result, result.root && renderRequirements(result.root, result.inState ?? []));
  },
};

export const schema: Command = {
  flags: [JSON_OUTPUT, ...VARIABLE_FLAGS],
  examples: ["providers schema -json"],
  async run(invocation) {
    if (!invocation.flags.get(JSON_OUTPUT)) throw new UsageError("Missing flag", "providers schema needs -json.");
    const result = await providerSchemas(stackOptions(invocation));
    if (result.ok && result.schemas) invocation.terminal.printAll(schemasJson(result.schemas));
    return conclude(invocation, result);
  },
};
