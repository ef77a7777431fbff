import { fail, warning } from "../../base/diagnostic.js";
import { throwIfInterrupted } from "../../base/errors.js";
import type { Provisioner } from "../../config/model.js";
import type { ModuleInstance } from "../../evaluate/module-instance.js";
import { provisionerSettings } from "../../evaluate/provisioners.js";
import type { Bindings } from "../../evaluate/scope.js";
import type { Step } from "../../order/graph.js";
import { CONNECTION_SECRETS, PROVISIONERS } from "../../providers/provisioners/table.js";
import { deepMarks, markPaths } from "../../values/marks.js";
import { SENSITIVE } from "../../values/value.js";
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
  for (const declared of provisioners) {
    const { type: provisioner, onFailure, range } = declared;
    throwIfInterrupted(signal);
    const { config, connection } = await provisionerSettings(declared, module, bindings);
    secrets.learn(config);
    if (connection)
      secrets.learn(
        markPaths(
          connection,
          CONNECTION_SECRETS.map((name) => [name]),
          SENSITIVE,
        ),
      );
    const say = (line: string): void => emit({ type: "provision-output", step, provisioner, line });
    const isSecret = deepMarks(config) !== 0;
    emit({ type: "provision-start", step, provisioner });
    if (isSecret) say("(output suppressed due to sensitive value in config)");
    const { error } = await PROVISIONERS[provisioner].run(config, {
      connection,
      dir,
      env,
      signal,
      onLine: (line) => isSecret || say(secrets.text(line)),
    });
    emit({ type: "provision-done", step, provisioner, failed: error !== undefined });
    if (error === undefined) continue;
    throwIfInterrupted(signal);
    const detail = secrets.text(error);
    if (onFailure === "fail") fail("provisioner-failed", `${provisioner} provisioner error`, detail, range);
    context.diagnostics.warnOnce({
      ...warning("provisioner-failed", "Provisioner failed, and on_failure says to continue", detail, range),
      address: step.change.key,
    });
  }
}
