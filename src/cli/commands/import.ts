import * as api from "../../api.js";
import type { Command } from "../command.js";
import {
  ACCEPT_SCOPE,
  INPUT,
  JSON_INTO,
  LOCK_FLAGS,
  STATE_FILE_FLAGS,
  VARIABLE_FLAGS,
  WARNING_FLAGS,
} from "../common-flags.js";
import { stackOptions } from "../options.js";
import { openView } from "../views/open-view.js";

export const importObject: Command = {
  operands: "ADDRESS ID",
  description: "The configuration must already declare the resource. The provider's documentation says what its ID is.",
  flags: [ACCEPT_SCOPE, INPUT, JSON_INTO, ...VARIABLE_FLAGS, ...LOCK_FLAGS, ...STATE_FILE_FLAGS, ...WARNING_FLAGS],
  unsupported: { config: "Use -chdir.", parallelism: "An import reads one object." },
  examples: ["import aws_vpc.main vpc-0a1b2c3d"],
  interruptible: true,
  async run(invocation) {
    const [address = "", id = ""] = invocation.operands;
    const options = stackOptions(invocation);
    const { view, onEvent } = openView(invocation);
    const result = await api.importObject({ ...options, address, id, onEvent });
    view.end(result, result.ok ? "Import successful!" : undefined);
    return result.ok ? 0 : 1;
  },
};
