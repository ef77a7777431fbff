import * as api from "../../api.js";
import { validationJson } from "../../render/json/diagnostics.js";
import { paint } from "../../render/text.js";
import type { Command } from "../command.js";
import { JSON_INTO, JSON_OUTPUT, TEST_DIRECTORY, VARIABLE_FLAGS, WARNING_FLAGS } from "../common-flags.js";
import { booleanFlag } from "../flags.js";
import { jsonFile } from "../json-file.js";
import { stackOptions } from "../options.js";
import { conclude } from "../outcome.js";
import { selectorOf } from "../selection.js";

const NO_TESTS = booleanFlag("no-tests", "Leave the test files out.");

export const validate: Command = {
  description: "It needs the providers and modules to be installed, but no state and no sign-in.",
  flags: [JSON_OUTPUT, JSON_INTO, NO_TESTS, TEST_DIRECTORY, ...VARIABLE_FLAGS, ...WARNING_FLAGS],
  unsupported: { query: "The query command checks its files." },
  examples: ["validate", "validate -json"],
  async run(invocation) {
    const { flags, terminal } = invocation;
    const result = await api.validate({
      ...stackOptions(invocation),
      ask: undefined,
      tests: !flags.get(NO_TESTS),
      testDirectory: flags.get(TEST_DIRECTORY),
    });
    jsonFile(invocation)?.print(validationJson(result.diagnostics, selectorOf(invocation)));
    if (flags.get(JSON_OUTPUT)) {
      terminal.print(validationJson(result.diagnostics, selectorOf(invocation)));
      return result.ok ? 0 : 1;
    }
    const caveat = result.diagnostics.length > 0 ? ", but see the warnings above" : "";
    const success = `${paint(terminal.style, "green", "Success!")} The configuration is valid${caveat}.\n`;
    return conclude(invocation, result, success);
  },
};
