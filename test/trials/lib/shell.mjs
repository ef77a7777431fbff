// A fresh shell in the stack's folder, for commands that a person would paste or pipe.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { killGroup } from "./trial.mjs";

/** The words that start `t.subject` or `t.builder`. */
export async function programOf(engine) {
  let words;
  await engine(["version"], { started: (child) => (words = child.spawnargs.slice(0, -1)) });
  return words;
}

/** Runs one line with only `t.env`, where `rewild` is `engine`. A question is answered with `input`. */
export async function paste(t, line, { engine = t.subject, input = "yes\n", timeout = 60 } = {}) {
  const folder = join(t.root, "commands");
  const program = (await programOf(engine)).map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "rewild"), `#!/bin/sh\nexec ${program} "$@"\n`, { mode: 0o755 });
  const { TF_INPUT, ...env } = t.env;
  const child = spawn("sh", ["-c", line], {
    cwd: t.dir,
    env: { ...env, PATH: `${folder}:${env.PATH}` },
    detached: true,
  });
  let [stdout, output] = ["", ""];
  child.stdout.setEncoding("utf8").on("data", (text) => ((stdout += text), (output += text)));
  child.stderr.setEncoding("utf8").on("data", (text) => (output += text));
  child.stdin.on("error", () => {}).end(input);
  const timer = setTimeout(() => killGroup(child), timeout * 1000);
  const [code] = await once(child, "close");
  clearTimeout(timer);
  appendFileSync(t.log, `\n$ ${line}   # rewild is ${program}\n${output}[exit ${code}]\n`);
  return { code, stdout, output };
}

/** The last line that is a command to run: `rewild ...`, perhaps after settings of the environment or another command. */
export function suggestedCommand({ output }) {
  const line = output
    .split("\n")
    .findLast((text) => /^\s+(?:(?:env|\w+=\S+|.+ &&) )*rewild (?:-chdir=\S+ )?(?:destroy|apply)\b/.test(text));
  assert.ok(line, "no command is suggested");
  return line.trim();
}
