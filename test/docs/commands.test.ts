// Every rewild command in the docs parses. Those that need no cloud also run, in the order of their page.
import { chmodSync, cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkOperands, findCommand, readGlobalFlags } from "../../src/cli/dispatch.js";
import { parseArguments } from "../../src/cli/flags.js";
import { splitWords } from "../../src/cli/output/shell-words.js";
import { scratchStacks } from "../cli/support.js";
import { rewild } from "../support/tools.js";
import { commandsIn, pages, ROOT } from "./pages.js";

const makeStack = scratchStacks();

/** These work on a backend, a provider or a query file of the reader's. */
const PARSED_ONLY = ["docs/guides/previews.md", "docs/guides/importing.md", "docs/reference/actions.md"];

/** A cloud's resource, a failed run's file, or a placeholder such as ADDRESS. */
const NEEDS_MORE = /\b(?:aws|azurerm|google|kubernetes|oci)_|errored\.tfstate|[ =][A-Z_]{2,}\b/;

const isOurs = (line: string) => line.startsWith("rewild ");
const withCommands = pages.filter(({ commands }) => commands.some(isOurs));

async function parse(line: string) {
  const typed = splitWords(line.replace(/\s(?:#|\d?>|\||&&).*/, ""))?.slice(1) ?? [];
  const { help, words } = readGlobalFlags(typed.filter((word) => word !== "-no-color"));
  const { row, rest } = findCommand(words);
  if (help || rest.includes("-help")) return;
  if (!row) throw new Error("It names no command.");
  const command = await row.load();
  checkOperands(row.name, command, parseArguments(rest, command.flags, command.unsupported).operands);
}

test.each(["rewild destory", "rewild destroy -keep", "rewild state", "rewild why", "rewild plan -retry-for=soon"])(
  "a slip such as `%s` is noticed",
  (line) => expect(parse(line)).rejects.toThrow(),
);

test.each(withCommands)("the commands of $name parse", async ({ commands }) => {
  for (const line of commands.filter(isOurs)) await expect(parse(line), line).resolves.toBeUndefined();
});

// A `console` block is the record of a run against a cloud. The tutorial's own test runs those of the tutorial.
const toRun = withCommands
  .filter(({ name }) => !PARSED_ONLY.includes(name))
  .map((page) => ({
    ...page,
    commands: page.blocks
      .flatMap(({ language, body }) => (language === "sh" ? commandsIn(language, body) : []))
      .filter((line) => isOurs(line) && !NEEDS_MORE.test(line)),
  }))
  .filter(({ commands }) => commands.length > 0);

test.each(toRun)("the commands of $name succeed", ({ text, blocks, commands }) => {
  const stack = makeStack({ ".bin/rewild": `#!/bin/sh\nexec "${process.execPath}" "${rewild}" "$@"\n` });
  chmodSync(join(stack.dir, ".bin/rewild"), 0o755);
  const env = { PATH: `${join(stack.dir, ".bin")}:${stack.env.PATH}`, TF_INPUT: "1", TF_VAR_release: "v1" };
  const run = (line: string) => {
    const { code, out, err } = stack.run("bash", ["-o", "pipefail", "-c", line], { env, input: "yes\n" });
    expect(code, `${line}\n${out}${err}`).toBe(0);
  };

  // A page works on the example, already built, unless it gives a main.tf of its own.
  const own = text.includes("use this `main.tf`") && blocks.find(({ language }) => language === "hcl");
  if (own) stack.write("main.tf", own.body);
  else cpSync(join(ROOT, "examples/shop"), stack.dir, { recursive: true });
  // With no earlier state to compare, `leaks` fails.
  if (commands.includes("rewild leaks")) run("rewild apply -auto-approve -var release=v0");
  if (!own) run("rewild apply -auto-approve");

  for (const line of commands) run(line.replace(/ -chdir=examples\/shop\b/, ""));
});
