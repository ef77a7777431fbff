import { fail, warning } from "../../base/diagnostic.js";
import { throwIfInterrupted } from "../../base/errors.js";
import type { Provisioner } from "../../config/model.js";
import { valueOf, type ModuleInstance } from "../../evaluate/module-instance.js";
import type { Bindings } from "../../evaluate/scope.js";
import type { Step } from "../../order/graph.js";
import { LOCAL_EXEC_SCHEMA, runLocalExec } from "../../providers/local-exec.js";
import { deepMarks } from "../../values/marks.js";
import type { ApplyState } from "../apply-state.js";

/** Throws at the first that fails, unless it says to continue. */
export async function runProvisioners(
  { context, calls: { signal }, emit }: ApplyState,
  step: Step,
  provisioners: readonly Provisioner[],
  module: ModuleInstance,
  bindings: Bindings,
): Promise<void> {
  const { secrets, functions } = context;
  const { dir, env } = functions;
  for (const { type: provisioner, body, onFailure, range } of provisioners) {
    throwIfInterrupted(signal);
    const config = valueOf(await module.decode(body, LOCAL_EXEC_SCHEMA, bindings));
    secrets.learn(config);
    const say = (line: string): void => emit({ type: "provision-output", step, provisioner, line });
    const isSecret = deepMarks(config) !== 0;
    emit({ type: "provision-start", step, provisioner });
    if (isSecret) say("(output suppressed due to sensitive value in config)");
    const { error } = await runLocalExec(config, {
      dir,
      env,
      signal,
      onLine: (line) => isSecret || say(secrets.text(line)),
    });
    emit({ type: "provision-done", step, provisioner, failed: error !== undefined });
    if (error === undefined) continue;
    throwIfInterrupted(signal);
    if (onFailure === "fail") fail("provisioner-failed", `${provisioner} provisioner error`, error, range);
    context.diagnostics.warnOnce({
      ...warning("provisioner-failed", "Provisioner failed, and on_failure says to continue", error, range),
      address: step.change.key,
    });
  }
}
