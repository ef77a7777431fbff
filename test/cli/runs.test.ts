import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rewild, tofu } from "../support/tools.js";
import { scratchStacks } from "./support.js";

const makeStack = scratchStacks();
const ONE = { "main.tf": 'resource "terraform_data" "one" {}\n' };
const APPLY = ["apply", "-auto-approve"];

test("only yes approves, and the end of input refuses", () => {
  const stack = makeStack(ONE);
  for (const input of ["", "y\n", "Yes\n"]) {
    expect(stack.rewild(["apply"], { input })).toMatchObject({
      code: 1,
      out: expect.stringContaining("Apply cancelled."),
    });
  }
  expect(stack.rewild(["plan", "-detailed-exitcode"]).code).toBe(2);
  expect(stack.rewild(["apply"], { input: "yes\r\n" }).code).toBe(0);
  expect(stack.rewild(["plan", "-detailed-exitcode"]).code).toBe(0);
  expect(stack.rewild(["destroy"], { input: "yes" }).out).toMatch(
    /1 destroyed\.\nObjects: 1 deleted, 0 already gone, 0 left\.\n$/,
  );
});

test("variables and approval are read from one pipe", () => {
  const stack = makeStack({ "main.tf": 'variable "a" {}\noutput "a" { value = var.a }\n' });
  const env = { TF_INPUT: "1" };
  expect(stack.rewild(["apply"], { env }).err).toContain("No value for required variable");
  expect(stack.rewild(["apply", "-input=false"], { env, input: "x\n" }).out).not.toContain("var.a");
  expect(stack.rewild(["apply"], { env, input: "two words\nyes\n" }).code).toBe(0);
  expect(stack.rewild(["output", "-raw", "a"]).out).toBe("two words");
});

const BLOCKED = {
  "main.tf": `
    variable "token" { default = "" }
    resource "terraform_data" "base" {}
    resource "terraform_data" "free" {}
    resource "terraform_data" "stuck" {
      depends_on = [terraform_data.base]
      provisioner "local-exec" {
        when    = destroy
        command = "printf 'in \\\\033[2J<b>use</b>\\\\n'; test -f released"
      }
    }`,
};

test("a teardown that is blocked names each survivor, and the command that finishes it", () => {
  const stack = makeStack(BLOCKED);
  stack.rewild(APPLY);
  const env = { GITHUB_STEP_SUMMARY: join(stack.dir, "summary.md"), TF_LOG: "debug", TF_LOG_PATH: "run.log" };
  const { code, out, err } = stack.rewild(["destroy", "-auto-approve", "-var", "token=hunter2", "-backup=my copy"], {
    env,
  });
  const summary = readFileSync(env.GITHUB_STEP_SUMMARY, "utf8");
  const log = readFileSync(join(stack.dir, "run.log"), "utf8");
  expect(code).toBe(1);
  expect(err).toMatch(/Could not delete terraform_data\.stuck.*\n(.*\n)* +Held back by this:\n +terraform_data\.base/);
  expect(err).toContain(
    "\n    rewild destroy -auto-approve '-backup=my copy'\nAdd the same -var flags as before, for token.",
  );
  expect(err).toMatch(/Objects: 1 deleted, 0 already gone, 2 left\.\n$/);
  expect(summary).toContain("| terraform\\_data.base | delete | Held back by terraform\\_data.stuck. |");
  expect(log).toMatch(/^\d{4}-\S+ \[ERROR\] step-failed: terraform_data\.stuck/m);
  expect(statSync(join(stack.dir, "run.log")).mode & 0o077).toBe(0);
  for (const text of ["hunter2", "\x1b"]) expect(out + err + summary + log).not.toContain(text);

  const events = stack
    .rewild(["destroy", "-auto-approve", "-json"])
    .out.trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.filter(({ type }) => type === "survivor").map(({ step }) => [step.resource.addr, step.status])).toEqual(
    [
      ["terraform_data.stuck", "failed"],
      ["terraform_data.base", "held"],
    ],
  );
  expect(events.at(-1).run).toMatchObject({
    ok: false,
    deleted: 0,
    left: 2,
    next_command: "rewild destroy -auto-approve -json",
  });
});

function start(stack: ReturnType<typeof makeStack>, args: string[]) {
  const child = spawn(process.execPath, [rewild, ...args], { cwd: stack.dir, env: stack.env });
  let printed = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (printed += data));
  const sees = (text: string) => expect.poll(() => printed, { timeout: 60_000 }).toContain(text);
  return { child, sees, exit: once(child, "exit") };
}

test("an interrupt at the question changes nothing, and frees the lock", async () => {
  const stack = makeStack(ONE);
  const { child, sees, exit } = start(stack, ["apply"]);
  await sees("Enter a value");
  child.kill("SIGINT");
  expect(await exit).toEqual([1, null]);
  expect(stack.tofu(["plan"]).out).toContain("1 to add");
});

test("a reader that goes away does not end the run", async () => {
  const stack = makeStack(ONE);
  const { child, exit } = start(stack, APPLY);
  child.stdout.destroy();
  expect(await exit).toEqual([0, null]);
  expect(stack.rewild(["state", "list"]).out).toBe("terraform_data.one\n");
});

test("output that cannot be written is an error", () => {
  const { code, err } = makeStack().run("sh", ["-c", '"$0" "$1" version > /dev/full', process.execPath, rewild]);
  expect([code, err]).toEqual([1, expect.stringContaining("ENOSPC")]);
});

test("console prints each value of a pipe, and stops at an error", () => {
  const stack = makeStack({ "main.tf": "locals { a = 2 }\n" });
  expect(stack.rewild(["console"], { input: "1\nmax(\n  local.a, # )\n  1)\n" })).toMatchObject({
    code: 0,
    out: "1\n2\n",
  });
  expect(stack.rewild(["console"], { input: "local.b\n1\n" })).toMatchObject({ code: 1, out: "" });
});

test("console gives a type as tofu does", () => {
  const stack = makeStack({ "main.tf": "locals { a = { z = [1, null], b = tolist([toset([{ c = {} }])]) } }\n" });
  const input = "type([local.a, tomap({ a = tolist([true]) }), []])\n";
  const { out } = stack.rewild(["console"], { input });
  expect(out).toContain("map(list(bool))");
  expect(out).toBe(stack.run(tofu, ["console"], { input }).out);
});

test("the events of apply -destroy close as those of an apply", () => {
  const { out } = makeStack({ "main.tf": "locals {}\n" }).rewild(["apply", "-destroy", "-auto-approve", "-json"]);
  const events = out
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.slice(-2)).toMatchObject([{ changes: { operation: "apply" } }, { type: "outputs", outputs: {} }]);
});

test("fmt has the stock exit codes", () => {
  const stack = makeStack({ "main.tf": "locals {\na=1\n}\n" });
  expect(stack.rewild(["fmt", "-check"])).toMatchObject({ code: 3, out: "main.tf\n" });
  expect(stack.rewild(["fmt", "-"], { input: "a=1\n" })).toMatchObject({ code: 0, out: "a = 1\n" });
  expect([stack.rewild(["fmt"]).code, stack.rewild(["fmt", "-check"]).code]).toEqual([0, 0]);
  expect(stack.rewild(["fmt", "-"], { input: "a = {" }).code).toBe(2);
});

test.each([
  ["text in another encoding", `printf 'a = "\\351"' | "$0" "$1" fmt -`, "It is not in UTF-8"],
  ["a directory that was deleted", 'mkdir gone; cd gone; rmdir ../gone; "$0" "$1" plan', "may have been deleted"],
])("%s is refused", (_name, script, message) => {
  expect(makeStack().run("sh", ["-c", script, process.execPath, rewild])).toEqual({
    code: 1,
    out: "",
    err: expect.stringContaining(message),
  });
});

test("a secret stays hidden in an object that has it by way of another's output", () => {
  const stack = makeStack({
    "main.tf": `
      resource "terraform_data" "source" { input = sensitive("hunter2hunter2") }
      resource "terraform_data" "copy" { input = "key=\${terraform_data.source.output}" }`,
  });
  for (const args of [APPLY, ["show"], ["state", "show", "terraform_data.copy"], ["plan", "-destroy"]]) {
    const { out } = stack.rewild(args);
    expect(out).toContain("terraform_data.copy");
    expect(out).not.toContain("hunter2");
  }
});
