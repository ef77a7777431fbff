import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { LOCAL_EXEC_SCHEMA, runLocalExec } from "../../src/providers/provisioners/local-exec.js";
import { isRunning, object, scratch } from "./support.js";

async function run(config: object, signal?: AbortSignal, onOutput = (line: string) => void line) {
  const dir = scratch();
  mkdirSync(join(dir, "inner"));
  const lines: string[] = [];
  const env = { PATH: process.env.PATH, A: "outer", B: "outer" };
  const onLine = (line: string) => lines.push(line) > 1 && onOutput(line);
  return { ...(await runLocalExec(object(LOCAL_EXEC_SCHEMA, config), { dir, env, signal, onLine })), lines };
}

test.each([
  [{ command: "echo a" }, ['Executing: ["/bin/sh" "-c" "echo a"]', "a"]],
  [{ command: "printf 'a\\r\\n\\nb' >&2", quiet: true }, ["Executing: Suppressed by quiet=true", "a", "", "b"]],
  [{ command: "echo $A $B", environment: { A: "$(own)", B: null } }, [expect.anything(), "$(own) outer"]],
  [{ command: "pwd", working_dir: "inner" }, [expect.anything(), expect.stringMatching(/providers-.*\/inner$/)]],
  [{ command: "a; b", interpreter: ["echo", "got"] }, [expect.anything(), "got a; b"]],
])("runs %j", async (config, lines) => {
  expect(await run(config)).toEqual({ lines });
});

test.each([
  [{ command: "echo hunter2; exit 3" }, /exit status 3/],
  [{ command: "" }, /must not be empty/],
  [{ command: "a", interpreter: ["hunter2"] }, /ENOENT/],
  [{ command: "a", working_dir: "hunter2" }, /working_dir/],
  [{ command: "hunter2\0" }, /could not be started/],
])("%j fails without being quoted", async (config, reason) => {
  const { error } = await run(config);
  expect(error).toMatch(reason);
  expect(error).not.toContain("hunter2");
});

test("an interrupt ends the command and what it started", async () => {
  const controller = new AbortController();
  const { error, lines } = await run({ command: "sleep 600 & echo $!; wait" }, controller.signal, () =>
    controller.abort(),
  );
  expect(error).toMatch(/interrupted/);
  await vi.waitFor(() => expect(isRunning(Number(lines[1]))).toBe(false), { timeout: 30_000 });
});
