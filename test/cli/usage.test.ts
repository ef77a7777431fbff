import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { checkOperands } from "../../src/cli/dispatch.js";
import { parseArguments } from "../../src/cli/flags.js";
import { commandHelp } from "../../src/cli/help.js";
import { splitWords } from "../../src/cli/output/shell-words.js";
import { COMMANDS } from "../../src/cli/table.js";
import { scratchStacks } from "./support.js";

const stack = scratchStacks()({ "main.tf": 'variable "a" {}\noutput "a" { value = var.a }\n', "none.txt": "# all\n" });

test.each([
  [["destory"], 'Did you mean "destroy"?'],
  [["state", "lst"], 'Did you mean "state list"?'],
  [["destroy", "-auto-aprove"], 'Did you mean "-auto-approve"?'],
  [["state", "identities"], "needs -json"],
  [["plan", "-policies=."], "does not support -policies"],
  [["plan", "-json-into=terraform.tfstate"], "not state or configuration"],
  [["plan", "-parallelism=0"], "a whole number above 0"],
  [["plan", "-out"], "-out needs a value"],
  [["plan", "-var", "hunter2"], "an equals sign"],
  [["plan", "-var=a=1", "hunter2"], "Too many arguments"],
  [["plan", "-chdir=."], "before the command"],
  [["-chdir=nowhere", "plan"], "Invalid -chdir"],
  [["plan", "-target=a.b", "-exclude=a.c"], "not both"],
  [["plan", "-destroy", "-refresh-only"], "not both"],
  [["destroy", "-target-file=none.txt"], "names no address"],
  [["destroy", "-target-file=missing.txt"], "Cannot read missing.txt"],
  [["destroy", "-stacks-at-once=2"], "only with -all"],
  [["destroy", "-sweep", "-tag=env="], "a key and a value"],
  [["destroy", "-sweep", "-tag=env=a", "-tag=env=b"], "two values for env"],
  [["destroy", "-receipt=terraform.tfstate"], "not state or configuration"],
  [["plan", "-json-into=terraform.tfstate.backup"], "not state or configuration"],
  [["test", "-junit-xml=main.tf.json"], "not state or configuration"],
  [["-install-autocomplete"], "rewild completion"],
  [["apply", "-target=a.b", "saved.plan"], "applied whole"],
])("%j is refused", (args, message) => {
  const { code, out, err } = stack.rewild(args);
  expect([code, out]).toEqual([1, ""]);
  expect(err).toContain(message);
  expect(err).not.toContain("hunter2");
});

test.each([[["-help"]], [["help", "state", "mv"]], [["state", "-h"]], [["destroy", "--help"]]])("%j helps", (args) => {
  expect(stack.rewild(args)).toMatchObject({ code: 0, out: expect.stringMatching(/^Usage: rewild/), err: "" });
});

test.each(COMMANDS)("$name has examples that parse, and is documented", async (row) => {
  const command = await row.load();
  expect(command.examples).not.toEqual([]);
  for (const example of command.examples) {
    expect(example.startsWith(row.name)).toBe(true);
    const words = splitWords(example.slice(row.name.length).replace(/ [>|].*/, ""))!;
    checkOperands(row.name, command, parseArguments(words, command.flags).operands);
    expect(commandHelp(row, command)).toContain(example);
  }
  expect(readFileSync("docs/reference/commands.md", "utf8")).toContain(`\`${row.name}`);
});

test("typed flags win over TF_CLI_ARGS, which wins over a command's own", () => {
  const env = { TF_CLI_ARGS: "-no-color -var 'a=for all'", TF_CLI_ARGS_plan: "-var=a=own" };
  expect(stack.rewild(["plan"], { env: { TF_CLI_ARGS_plan: "-var=a=own" } }).out).toContain('"own"');
  expect(stack.rewild(["plan"], { env }).out).toContain('"for all"');
  expect(stack.rewild(["plan", "-var=a=typed"], { env }).out).toContain('"typed"');
  expect(stack.rewild(["workspace", "-no-color", "show"], { env }).out).toBe("default\n");
});

test("version satisfies the wrappers that read it", () => {
  expect(stack.rewild(["--version"]).out).toMatch(/^OpenTofu v\d+\.\d+\.\d+ .*rewild v/);
  expect(JSON.parse(stack.rewild(["version", "-json"]).out)).toMatchObject(
    JSON.parse(stack.tofu(["version", "-json"]).out),
  );
});

test.each(["bash", "zsh", "fish"])(
  "the script for %s offers every command, with every flag of its own",
  async (shell) => {
    const script = stack.rewild(["completion", shell]).out;
    for (const { name, load } of COMMANDS) {
      const offers = new RegExp(`'${name} (?:'\\*\\) offers=|\\*'\\n)(.*)`).exec(script)?.[1].split(/[ =']+/);
      expect(offers, name).toEqual(expect.arrayContaining((await load()).flags.map((flag) => `-${flag.name}`)));
    }
  },
);

test.each([
  ["des", "destroy"],
  ["state p", "pull push"],
  ["-chdir=x state rm a.b -dry", "-dry-run"],
  ["destroy -var a=b -retry", "-retry-for="],
])("bash completes %j", (line, expected) => {
  const words = `COMP_LINE='rewild ${line}'; COMP_POINT=\${#COMP_LINE}; COMP_WORDS=($COMP_LINE); COMP_CWORD=-1`;
  const script = `${stack.rewild(["completion", "bash"]).out}\n${words}; _rewild; echo "\${COMPREPLY[*]}"`;
  expect(stack.run("bash", ["-c", script]).out.trim()).toBe(expected);
});
