// Terragrunt, driving the builder or the subject.
import { execFile } from "node:child_process";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toolsDir } from "./tools.mjs";

/** Returns `run(args, folder)`, which runs Terragrunt over `t.builder` or `t.subject` and gives `{ code, output }`. */
export async function terragruntOver(t, role) {
  let command;
  await t[role](["version"], { started: (child) => (command = child.spawnargs.slice(0, -1)) });
  const engine = join(t.root, role);
  writeFileSync(engine, `#!/bin/sh\nexec ${command.map((word) => `'${word}'`).join(" ")} "$@"\n`, { mode: 0o755 });
  const env = {
    ...t.env,
    TG_TF_PATH: engine,
    TG_NON_INTERACTIVE: "true",
    TG_NO_COLOR: "true",
    TG_NO_AUTO_PROVIDER_CACHE_DIR: "true",
  };

  return (args, folder = ".") =>
    new Promise((resolve) =>
      execFile(
        join(toolsDir, "workflow/bin/terragrunt"),
        args,
        { cwd: t.path(folder), env, timeout: 120_000 },
        (error, stdout, stderr) => {
          const result = { code: error ? error.code : 0, output: stdout + stderr };
          appendFileSync(t.log, `\n$ terragrunt ${args.join(" ")}\n${result.output}[exit ${result.code}]\n`);
          resolve(result);
        },
      ),
    );
}
