import * as api from "../../api.js";
import { withDeprecations } from "../../render/diagnostics.js";
import { validationJson } from "../../render/json/diagnostics.js";
import { paint } from "../../render/text.js";
import type { Command } from "../command.js";
import {
  DEPRECATION,
  JSON_FLAGS,
  JSON_OUTPUT,
  TEST_DIRECTORY,
  VARIABLE_FLAGS,
  WARNING_FLAGS,
} from "../common-flags.js";
import { booleanFlag } from "../flags.js";
import { stackOptions } from "../options.js";
import { jsonPrinter } from "../output/json-file.js";
import { conclude } from "../output/outcome.js";
import { selectorOf } from "../output/selection.js";

const NO_TESTS = booleanFlag("no-tests", "Leave the test files out.");

const QUERY = booleanFlag("query", "Check the .tfquery.hcl files too.");

export const validate: Command = {
  description: "It needs the providers and modules to be installed, but no state and no sign-in.",
  flags: [...JSON_FLAGS, NO_TESTS, QUERY, TEST_DIRECTORY, ...VARIABLE_FLAGS, ...WARNING_FLAGS],
  examples: ["validate", "validate -json"],
  async run(invocation) {
    const { flags, terminal } = invocation;
    const result = await api.validate({
      ...stackOptions(invocation),
      ask: undefined,
      query: flags.get(QUERY),
      tests: !flags.get(NO_TESTS),
      testDirectory: flags.get(TEST_DIRECTORY),
    });
    const shown = withDeprecations(result.diagnostics, flags.get(DEPRECATION));
    jsonPrinter(invocation)?.print(validationJson(shown, selectorOf(invocation)));
    if (flags.get(JSON_OUTPUT)) return result.ok ? 0 : 1;
    const caveat = shown.length > 0 ? ", but see the warnings above" : "";
    const success = `${paint(terminal.style, "green", "Success!")} The configuration is valid${caveat}.\n`;
    return conclude(invocation, result, success);
  },
};
