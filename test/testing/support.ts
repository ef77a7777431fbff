import { test as runTests } from "../../src/api.js";
import { World } from "../simulation/world/world.js";

export const TEST_FILE = "main.tftest.hcl";

/** A world with a module, a test file and any other files. */
export const worldWith = (main: string, tests: string, others: Record<string, string> = {}) =>
  new World().write({ "main.tf": main, [TEST_FILE]: tests, ...others });

export const tested = (world: World, options = {}) => world.run(runTests, options);

/** Each run block's status, with the codes of its errors. */
export const verdicts = ({ files, diagnostics }) =>
  files?.flatMap(({ runs }) =>
    runs.map(({ name, status, diagnostics }) =>
      [name, status, ...diagnostics.flatMap(({ severity, code }) => (severity === "error" ? code : []))].join(" "),
    ),
  ) ?? diagnostics.map(({ summary }) => summary);

export const holds = (condition: string) => `assert {
  condition     = ${condition}
  error_message = "It does not hold."
}`;

/** A run block, with one line for each part. */
export const run = (name: string, ...parts: string[]) => `run "${name}" {\n${parts.join("\n")}\n}\n`;
