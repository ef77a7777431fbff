import { chmodSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { rewild } from "../support/tools.js";
import { scratchStacks } from "./support.js";

const makeStack = scratchStacks();

test("the example builds three previews on two stacks, and reaps the two old ones", () => {
  const stack = makeStack({ rewild: `#!/bin/sh\nexec "${process.execPath}" "${rewild}" "$@"\n` });
  chmodSync(join(stack.dir, "rewild"), 0o755);
  const { code, out, err } = stack.run(resolve("examples/previews/run.sh"), [], {
    env: { PATH: `${stack.dir}:${stack.env.PATH}` },
  });
  expect([code, err]).toEqual([0, ""]);
  expect(out).toMatch(/pr-1 +\d+d\d+h +done: 5 deleted, workspace deleted\n +pr-2 +\d+d\d+h +done: 5 deleted/);
  expect(out).toMatch(
    /Reap complete! Workspaces: 2 reaped, 1 too young.\n\n.*Lock\n\* +default +- +0\n +pr-3 +\w+ +3\n$/,
  );
});

const STUCK = `
  module "db" { source = "./db" }
  resource "terraform_data" "app" {
    provisioner "local-exec" {
      when    = destroy
      command = "test \${terraform.workspace} != pr-2"
    }
  }`;
const DB = 'resource "terraform_data" "main" {\n input = "a value"\n lifecycle { prevent_destroy = true }\n}';

function withPreviews(...names: string[]) {
  const stack = makeStack({ "main.tf": STUCK, "db/main.tf": DB });
  for (const name of names) stack.rewild(["apply", "-auto-approve"], { env: { TF_WORKSPACE: name } });
  return stack;
}

test("reap gives a matrix, and events that end with what is left to do", () => {
  const stack = withPreviews("pr-1", "pr-2");
  const reap = (...more: string[]) =>
    stack.rewild(["reap", "-workspaces=pr-1,pr-*", "-older-than=0", "-json", ...more]);
  const preview = { objects: 2, stacks: ["."], last_written: expect.any(String), age_seconds: expect.any(Number) };
  expect(JSON.parse(reap("-dry-run").out)).toEqual({
    include: [
      { workspace: "pr-1", ...preview },
      { workspace: "pr-2", ...preview },
    ],
  });

  const { code, out } = reap(
    "-auto-approve",
    "-unprotect=module.db",
    "-retry-for=0",
    "-receipt=r.json",
    "-report=r.html",
  );
  const events = out
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.filter(({ type }) => type === "survivor")).toMatchObject([{ workspace: "pr-2", stack: "." }]);
  expect([code, events.at(-1)]).toMatchObject([
    1,
    { type: "reap_summary", workspaces: { done: ["pr-1"], failed: ["pr-2"] }, run: { deleted: 3, left: 1 } },
  ]);
  expect(events.at(-1).run.next_command).toMatch(/^rewild reap -workspaces=pr-2 -older-than=0 -json /);
  const read = (name: string) => readFileSync(join(stack.dir, name), "utf8");
  expect(JSON.parse(read("r.json"))).toMatchObject({
    ok: false,
    workspaces: [
      { workspace: "pr-1", status: "done", stacks: [{ deleted: [{}, {}], left: [] }] },
      { workspace: "pr-2", status: "failed", stacks: [{ deleted: [{}], left: [{ address: "terraform_data.app" }] }] },
    ],
  });
  const page = JSON.parse(/id="data">(.*?)<\/script>/.exec(read("r.html"))![1]!);
  expect(page.causes.map(({ step }) => page.steps[step].address)).toEqual(["[pr-2] terraform_data.app"]);
  expect(JSON.parse(stack.rewild(["workspace", "list", "-json"]).out).workspaces).toMatchObject([
    { name: "default", current: true, last_written: null },
    { name: "pr-1", objects: 0, lock: null },
    { name: "pr-2", objects: 1 },
  ]);
});

test("at a terminal a destroy gives each object one line, and what matters just above the question", () => {
  const stack = withPreviews("pr-1");
  const env = { TF_WORKSPACE: "pr-1", NO_COLOR: "1" };
  const atTerminal = (flags: string) =>
    stack
      .run("script", ["-qec", `"${process.execPath}" "${rewild}" destroy -unprotect='*' ${flags}`, "/dev/null"], {
        env,
        input: "no\n",
      })
      .out.replaceAll("\r", "");
  const short = atTerminal("");
  expect(short).toMatch(
    /Root module \(1\)\n {2}- terraform_data.app +\S+\n\nmodule.db \(1\)\n {2}- terraform_data.main +\S+\n\nPlan: /,
  );
  expect(short).toMatch(
    /Workspace: +pr-1\n.*State: .*\n +Guards lifted: module.db.terraform_data.main: prevent_destroy\n\nDo you really/,
  );
  expect(atTerminal("-full-plan")).toContain('"a value"');
  const piped = stack.rewild(["plan", "-destroy", "-unprotect=*"], { env }).out;
  expect([piped.includes('"a value"'), piped.includes("Guards lifted")]).toEqual([true, false]);
});
