import type { Diagnostic } from "../../base/diagnostic.js";
import type { Config } from "../../config/model.js";
import { readTestFiles } from "../../config/tests/suite.js";
import { validateConfig } from "../../plan/changes/validation.js";
import type { StackOptions } from "../../run/options.js";
import { requireSoundConfig } from "../../run/prepare.js";
import type { Request } from "../../run/request.js";
import { withEngine } from "../../run/run.js";
import { openStack, type Stack } from "../../run/stack.js";
import { configLoader } from "../../testing/run-stack.js";

export type ValidateOptions = StackOptions &
  Readonly<{
    /** Whether to check the test files, and the local modules that they run. Default: true. */
    tests?: boolean;
    /** Whether to check the `.tfquery.hcl` files too. Default: false. */
    query?: boolean;
    /** Default: "tests". */
    testDirectory?: string;
  }>;

/** The stock engines refuse a `removed` block whose resource is still there only when they plan. */
function forValidation(config: Config): Config {
  const onlyWarns = (one: Diagnostic): boolean => config.deferred.has(one) && one.code === "invalid-move";
  return {
    ...config,
    problems: config.problems.map((one) => (onlyWarns(one) ? { ...one, severity: "warning" } : one)),
  };
}

function validateStack(given: Stack): Promise<void> {
  return withEngine({ ...given, config: forValidation(given.config) }, {}, ({ stack, context }) => {
    requireSoundConfig(stack, context.schemas.catalog);
    return validateConfig(context);
  });
}

/** Checks the configuration without reading state or signing in. */
export async function validate(request: Request<ValidateOptions>): Promise<void> {
  const { diagnostics, tests = true, testDirectory } = request;
  const stack = openStack(request);
  const files = tests ? readTestFiles(stack, testDirectory, diagnostics) : [];
  const runs = files.flatMap((file) => file.runs);
  diagnostics.addAll([...files, ...runs].flatMap(({ problems }) => problems));
  await validateStack(stack);
  const queries = request.query ? (await import("../query.js")).withQueries(stack) : undefined;
  if (queries) await validateStack(queries);
  const configOf = configLoader(stack);
  const local = new Map<string, Config>();
  for (const run of runs) {
    const config = configOf(run);
    if (run.module?.source.kind === "local") local.set(config.root.dir, config);
  }
  for (const config of local.values()) await validateStack({ ...stack, config });
}
