// Each file in scenarios/ is a stack's life, which both engines must live alike. In it:
//   --- NAME            the lines that follow are that file
//   $ init              installs providers and modules
//   $ plan FLAGS        the saved plans must agree
//   $ apply FLAGS       so must the states after applying them; flags after `--` go to the apply
//   $ run ARGS          any command; the states must agree
//   $ print ARGS        so must what is printed; the lines that follow are its input
//   $ refuse ARGS       each paragraph that follows, as one more file, must make the command fail
//   $ rm NAME
// `$!` in place of `$` says that the command fails.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { differences, valuesForm, withoutRandom } from "./differences.js";
import { Twins } from "./twins.js";

const folder = join(import.meta.dirname, "scenarios");

function printed(text: string, args: readonly string[]) {
  if (!args.includes("-json"))
    return withoutRandom(text)
      .trim()
      .split("\n")
      .map((line) => ({ line }));
  const json = JSON.parse(withoutRandom(text));
  return args[0] === "show" ? valuesForm(json.values) : json;
}

function perform(twins: Twins, line: string, body: string) {
  const [sign, verb, ...args] = line.split(" ");
  const code = sign === "$!" ? 1 : 0;
  twins.label = line;
  if (sign === "---") twins.write(verb, body);
  else if (verb === "rm") twins.remove(args[0]);
  else if (verb === "init") twins.init();
  else if (verb === "plan") expect(twins.plan(args), line).not.toBe("cycle");
  else if (verb === "apply") {
    const at = args.includes("--") ? args.indexOf("--") : args.length;
    twins.apply(args.slice(0, at), code, args.slice(at + 1));
  } else if (verb === "refuse") {
    for (const paragraph of body.trim().split("\n\n")) {
      twins.label = paragraph;
      twins.write("refused.tf", `${paragraph}\n`);
      twins.both(args, 1);
    }
    twins.remove("refused.tf");
  } else {
    expect(["run", "print"]).toContain(verb);
    const { ours, theirs, agreed } = twins.both(args, code, body);
    if (verb === "run") twins.settle();
    else if (agreed) twins.note(differences(printed(ours.stdout, args), printed(theirs.stdout, args), "output"));
  }
}

test.each(readdirSync(folder))(
  "%s",
  (name) => {
    const twins = new Twins();
    try {
      const [, ...parts] = readFileSync(join(folder, name), "utf8").split(/^((?:---|\$!?) .*)\n/m);
      for (let at = 0; at < parts.length; at += 2) perform(twins, parts[at], parts[at + 1]);
      expect(twins.found.join("\n")).toBe("");
    } finally {
      twins.close();
    }
  },
  600_000,
);
