import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";
import { engineEnv, rewild, tofu } from "../support/tools.js";

type RunOptions = { env?: Record<string, string>; input?: string };

/** Gives a maker of scratch stacks, from files or from a folder under stacks/. They go when the test file ends. */
export function scratchStacks() {
  const root = mkdtempSync(join(tmpdir(), "rewild-cli-"));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  return (content: string | Record<string, string> = {}) => {
    const dir = mkdtempSync(join(root, "stack-"));
    const write = (name: string, text: string) => {
      mkdirSync(dirname(join(dir, name)), { recursive: true });
      writeFileSync(join(dir, name), text);
    };
    if (typeof content === "string") cpSync(join(import.meta.dirname, "stacks", content), dir, { recursive: true });
    else for (const [name, text] of Object.entries(content)) write(name, text);
    const env = engineEnv(root);
    const run = (program: string, args: string[], options: RunOptions = {}) => {
      const result = spawnSync(program, args, {
        cwd: dir,
        env: { ...env, ...options.env },
        input: options.input ?? "",
        encoding: "utf8",
        maxBuffer: 2 ** 28,
      });
      return { code: result.status, out: result.stdout, err: result.stderr };
    };
    return {
      dir,
      env,
      write,
      run,
      rewild: (args: string[], options?: RunOptions) => run(process.execPath, [rewild, ...args], options),
      tofu: (args: string[]) => {
        const result = run(tofu, args, { env: { TF_CLI_ARGS: "-no-color" } });
        if (result.code !== 0) throw new Error(result.err);
        return result;
      },
    };
  };
}
