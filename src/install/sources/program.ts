import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { codeOf, fail } from "../../base/diagnostic.js";
import { textField } from "../../config/json.js";
import { withoutCredentials } from "../../config/module-source.js";
import type { InstallOptions } from "../installation.js";

/** Runs a program that fetches a module. `summary` heads its failure. */
export async function runProgram(
  program: string,
  args: readonly string[],
  summary: string,
  { dir, env, signal }: Pick<InstallOptions, "dir" | "env" | "signal">,
): Promise<void> {
  await promisify(execFile)(program, args, { cwd: dir, env, signal, maxBuffer: 64 << 20 }).catch((error) => {
    if (codeOf(error) === "ENOENT")
      fail("install-failed", summary, `This source needs the program ${program}, which is not on the PATH.`);
    const said = signal?.aborted ? "It was interrupted." : (textField(error, "stderr") ?? "").trim();
    fail("install-failed", summary, `${program} ${args[0]} did not succeed.\n${withoutCredentials(said)}`);
  });
}
