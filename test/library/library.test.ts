import { execFile } from "node:child_process";
import { existsSync, readFileSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { apply, destroy, hasChanges, plan, toPlain } from "../../src/index.js";
import { env, home, inState, stack } from "./stacks.js";

/** Providers run in their stack's directory. */
const processesIn = (dir) =>
  readdirSync("/proc").filter((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`) === dir;
    } catch {
      return false;
    }
  });

const FILE = `
variable "text" {}
resource "local_file" "note" {
  filename = "note.txt"
  content  = var.text
}
output "text" { value = local_file.note.content }
`;

test("a stack is planned, built and destroyed, with events in order", async () => {
  const options = { dir: await stack(), env, variables: { release: "v1" } };
  expect(hasChanges((await plan(options)).plan)).toBe(true);
  expect(toPlain((await apply(options)).outputs.get("url").value)).toBe("https://10.0.0.4");
  expect(hasChanges((await plan(options)).plan)).toBe(false);

  const events = [];
  const result = await destroy({ dir: options.dir, env, onEvent: (event) => events.push(event) });
  expect(result).toMatchObject({ ok: true, report: { counts: { deleted: 7, left: 0 } } });
  const types = [...new Set(events.map(({ type }) => type))].filter((type) => !/^(provision|install)/.test(type));
  expect(types).toEqual([
    "destroy-start",
    "activity-start",
    "activity-done",
    "planned",
    "run-start",
    "step-start",
    "step-done",
  ]);
  expect(events.findLast(({ type }) => type === "step-done").step.change.key).toBe("terraform_data.network");
});

test("a refused approval changes nothing", async () => {
  const dir = await stack();
  await apply({ dir, env, variables: { release: "v1" } });
  expect(await destroy({ dir, env, approve: async () => false })).toMatchObject({ declined: true });
  expect(inState(dir)).toHaveLength(7);
});

test("two stacks run at once, each with its own directory and environment, and leave no provider", async () => {
  const stacks = await Promise.all(
    ["one", "two"].map(async (text) => ({ dir: await stack(FILE), env: { ...env, TF_VAR_text: text } })),
  );
  const running = [];
  const watched = (options) => ({ ...options, approve: async () => running.push(...processesIn(options.dir)) > 0 });
  const built = await Promise.all(stacks.map((options) => apply(watched(options))));
  expect(built.map(({ outputs }) => toPlain(outputs.get("text").value))).toEqual(["one", "two"]);
  expect(stacks.map(({ dir }) => readFileSync(join(dir, "note.txt"), "utf8"))).toEqual(["one", "two"]);
  expect(running).toHaveLength(2);

  await Promise.all(stacks.map((options) => destroy(options)));
  expect(stacks.filter(({ dir }) => existsSync(join(dir, "note.txt")))).toEqual([]);
  expect(stacks.flatMap(({ dir }) => processesIn(dir))).toEqual([]);
});

test("a second run on one stack is locked out, even in the same process", async () => {
  const options = { dir: await stack(), env, variables: { release: "v1" } };
  let second;
  await apply({ ...options, approve: async () => Boolean((second = await apply(options))) });
  expect(second).toMatchObject({ ok: false, diagnostics: [{ summary: expect.stringMatching(/lock/i) }] });
});

test("an abort keeps what was built in state, and unlocks it", async () => {
  const dir = await stack(`
    resource "time_sleep" "first" { create_duration = "1ms" }
    resource "time_sleep" "second" {
      create_duration = "1h"
      depends_on      = [time_sleep.first]
    }`);
  const controller = new AbortController();
  const onEvent = ({ type }) => type === "step-done" && controller.abort();
  const result = await apply({ dir, env, signal: controller.signal, onEvent });
  expect(result).toMatchObject({ ok: false, report: { interrupted: true } });
  expect(inState(dir)).toEqual(["first"]);
  expect(processesIn(dir)).toEqual([]);
  expect(await destroy({ dir, env })).toMatchObject({ ok: true, report: { counts: { deleted: 1 } } });
});

test("a signal that is already aborted changes nothing", async () => {
  const dir = await stack(FILE);
  const result = await apply({ dir, env, variables: { text: "x" }, signal: AbortSignal.abort() });
  expect(result).toMatchObject({ ok: false, diagnostics: [{ summary: expect.stringMatching(/interrupt/i) }] });
  expect(existsSync(join(dir, "note.txt"))).toBe(false);
  expect(processesIn(dir)).toEqual([]);
});

test.each(["planned", "step-start", "step-done"])("a listener that throws on %s loses nothing", async (when) => {
  const dir = await stack(FILE);
  const onEvent = ({ type }) => {
    if (type === when) throw new Error("the listener broke");
  };
  const result = await apply({ dir, env, variables: { text: "x" }, onEvent });
  expect(result.ok).toBe(true);
  expect(result.diagnostics).toMatchObject([
    { severity: "warning", detail: expect.stringContaining("listener broke") },
  ]);
  expect(inState(dir)).toEqual(["note"]);
  expect(processesIn(dir)).toEqual([]);
});

test("nor does one that rejects", async () => {
  const dir = await stack('resource "terraform_data" "a" {}');
  const result = await apply({ dir, env, onEvent: () => Promise.reject(new Error("the listener broke")) });
  expect(result).toMatchObject({ ok: true, diagnostics: [{ detail: expect.stringContaining("listener broke") }] });
});

test("the built library prints nothing, and neither ends its process nor keeps it alive", async () => {
  const failing = 'resource "terraform_data" "a" {\n provisioner "local-exec" { command = "echo noise; exit 1" }\n}';
  const dirs = [await stack(FILE), await stack("resource {"), await stack(failing), join(home, "absent")];
  const program = `
    import { apply } from "rewild";
    const results = [];
    for (const dir of ${JSON.stringify(dirs)}) results.push((await apply({ dir })).ok);
    process.stdout.write(JSON.stringify([results, process.exitCode ?? 0, process.listenerCount("SIGINT")]));`;
  const options = { env: { ...env, TF_VAR_text: "x", TF_LOG: "debug" } };
  const output = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program], options);
  expect(output).toEqual({ stdout: "[[true,false,false,false],0,0]", stderr: "" });
});
