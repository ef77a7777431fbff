import * as api from "../../api.js";
import type { Command } from "../command.js";
import {
  ACCEPT_SCOPE,
  INPUT,
  JSON_FLAGS,
  LOCK_FLAGS,
  PARALLELISM,
  STATE_FILE_FLAGS,
  VARIABLE_FLAGS,
  WARNING_FLAGS,
} from "../common-flags.js";
import { textFlag } from "../flags.js";
import { runInView } from "../views/open-view.js";

const CONFIG = textFlag("config", "DIR", "Take the configuration from this directory.");

export const importObject: Command = {
  operands: "ADDRESS ID",
  description: "The configuration must already declare the resource. The provider's documentation says what its ID is.",
  flags: [
    CONFIG,
    ACCEPT_SCOPE,
    INPUT,
    PARALLELISM,
    ...JSON_FLAGS,
    ...VARIABLE_FLAGS,
    ...LOCK_FLAGS,
    ...STATE_FILE_FLAGS,
    ...WARNING_FLAGS,
  ],
  examples: ["import aws_vpc.main vpc-0a1b2c3d"],
  interruptible: true,
  streams: true,
  run(invocation) {
    const [address = "", id = ""] = invocation.operands;
    const [configDir, parallelism] = [invocation.flags.get(CONFIG), invocation.flags.get(PARALLELISM)];
    return runInView(
      invocation,
      (options) => api.importObject({ ...options, address, id, configDir, parallelism }),
      () => "Import successful!",
    );
  },
};
