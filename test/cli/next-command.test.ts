import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkOperands, findCommand, readGlobalFlags } from "../../src/cli/dispatch.js";
import { parseArguments } from "../../src/cli/flags.js";
import { nextRun } from "../../src/cli/output/next-command.js";
import { forStack, selectorOf } from "../../src/cli/output/selection.js";
import { commandNote, commandText } from "../../src/render/command-line.js";
import { scratchStacks } from "./support.js";

async function invocationOf(line: string | readonly string[], env = {}) {
  const { chdir, words } = readGlobalFlags(typeof line === "string" ? line.split(" ") : line);
  const { row, rest } = findCommand(words);
  const command = await row.load();
  const { flags, operands } = parseArguments(rest, command.flags);
  checkOperands(row.name, command, operands);
  return { name: row.name, flags, operands, chdir, env, dir: "/top" };
}

test.each([
  ["-chdir=a destroy -state=s -lock=false", {}, "state rm x.y", "rewild -chdir=a state rm -state=s x.y"],
  [
    "destroy",
    { TF_WORKSPACE: "pr-1", TF_DATA_DIR: "a b" },
    "leaks",
    "TF_WORKSPACE=pr-1 TF_DATA_DIR='a b' rewild leaks",
  ],
  ["destroy", { TF_WORKSPACE: "pr-1" }, "workspace new b", "rewild workspace new b"],
  [
    "plan -state=s",
    { TF_CLI_ARGS_init: "-upgrade -backend-config key=a" },
    "init",
    "rewild init -backend-config=key=a",
  ],
  ["destroy -from=s3://b/k", {}, "force-unlock 7", "rewild force-unlock -from=s3://b/k 7"],
  ["destroy -from=https://h/s?sig=hunter2", {}, "state list", "rewild state list -from=ADDRESS"],
  ["show -state", {}, "state list", "rewild state list"],
])("after `%s` in %j, `%s` is `%s`", async (line, env, words, expected) => {
  expect(commandText(selectorOf(await invocationOf(line, env))(words.split(" ")))).toBe(expected);
});

test("what may be a secret is named, and never shown", async () => {
  const env = { TF_VAR_key: "hunter2", TF_ENCRYPTION: "hunter2", TF_HTTP_ADDRESS: "https://ci:hunter2@host/a" };
  const invocation = await invocationOf("destroy -var=token=hunter2 -backend-config=secret_key=hunter2", env);
  const line = selectorOf(invocation)(["leaks"]);
  expect(JSON.stringify(line)).not.toContain("hunter2");
  expect(commandNote(line)).toMatch(
    /token.*TF_ENCRYPTION, TF_HTTP_ADDRESS, TF_VAR_key, -backend-config for secret_key/,
  );
});

test("one stack of many is selected with its workspace, and still finds the variables' file", async () => {
  const one = forStack(await invocationOf("-chdir=infra destroy -all -var-file=ci.tfvars"), "app", "pr-1");
  expect(commandText(selectorOf(one)(["leaks"]))).toBe(
    "TF_WORKSPACE=pr-1 rewild -chdir=infra/app leaks -var-file=../ci.tfvars",
  );
});

test("a run that wrote to -state-out goes on from there", async () => {
  const report = { results: [{ status: "failed", step: { kind: "delete" } }] };
  expect(commandText(nextRun(await invocationOf("apply -state=a -state-out=b"), {}, report))).toBe(
    "rewild apply -state=b",
  );
});

test.each([
  ...["init -reconfigure", "leaks -restore", "force-unlock ID", "graph -cycle=1 FILE", "plan -out=FILE", "destroy"],
  ...[
    "state list",
    "state rm A",
    "state mv A B",
    "state pull",
    "state push F",
    "state dismiss A",
    "apply -unprotect=A",
  ],
  ...["workspace new A", "workspace select A", "providers lock A"],
])("`%s` takes the flags that it is given", async (words) => {
  const invocation = await invocationOf("destroy -state=s -from=f -backend-config=key=k -var-file=v");
  await invocationOf(selectorOf(invocation)(words.split(" ")).words);
});

test("no message spells out a command", () => {
  const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
  const spelt =
    /^(?!\s*(?:\/\/|\/?\*)).*(?:`|\\n +|" {2,})rewild (?:apply|destroy|force-unlock|import|init|leaks|plan|state|workspace)\b/m;
  expect(files.filter((name) => spelt.test(readFileSync(join("src", name), "utf8")))).toEqual([]);
});

const makeStack = scratchStacks();

test("every -json run ends with its summary, whatever stops it", () => {
  const stack = makeStack({ "main.tf": 'resource "terraform_data" "a" {\n lifecycle { prevent_destroy = true }\n}' });
  const events = (...args: string[]) =>
    stack
      .rewild([...args, "-json"], { env: { TF_DATA_DIR: "data" } })
      .out.trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  events("apply", "-auto-approve");
  expect(events("destroy", "-auto-approve").slice(-2)).toMatchObject([
    { diagnostic: { code: "protected" } },
    { type: "run_summary", run: { ok: false, deleted: 0, left: 1 } },
  ]);
  expect(events("destroy", "-no-such-flag").at(-1)).toMatchObject({ type: "run_summary", run: { ok: false } });

  stack.write("main.tf", 'module "m" { source = "example/none/aws" }');
  const [error, summary] = events("plan").slice(-2);
  expect(error.diagnostic.next).toMatchObject([{ command: "TF_DATA_DIR=data rewild init", args: ["init"] }]);
  expect([summary.type, summary.run.ok, summary.run.left]).toEqual(["run_summary", false, undefined]);
});
