import * as api from "../../api.js";
import type { Command, Invocation } from "../command.js";
import { booleanFlag, UsageError } from "../flags.js";
import { decodeText, readStandardInput } from "../input-files.js";
import { lines, printDiagnostics } from "../output/outcome.js";

const LIST = booleanFlag("list", "With =false, do not name the files that differ.");
const WRITE = booleanFlag("write", "With =false, change no file.");
const DIFF = booleanFlag("diff", "Show the changes.");
const CHECK = booleanFlag("check", "Change nothing, and exit 3 if anything would change.");
const RECURSIVE = booleanFlag("recursive", "Also format subdirectories.");

const EXIT_ERROR = 2;
const EXIT_UNFORMATTED = 3;

async function formatInput(invocation: Invocation): Promise<number> {
  const { flags, terminal, operands } = invocation;
  if (operands.length > 1) throw new UsageError("Too many arguments", "Give either - or files, not both.");
  const text = decodeText(await readStandardInput(invocation), "standard input");
  const result = await api.formatText({ text, diff: flags.get(DIFF) });
  printDiagnostics(invocation, result.diagnostics);
  if (!result.ok) return EXIT_ERROR;
  if (flags.get(DIFF)) terminal.print(result.diff ?? "");
  else if (!flags.get(CHECK)) terminal.print(result.text ?? "");
  return flags.get(CHECK) && result.changed ? EXIT_UNFORMATTED : 0;
}

export const format: Command = {
  operands: "[PATH...]",
  description: "A PATH is a file or a directory. Give - to format standard input.",
  flags: [CHECK, DIFF, LIST, WRITE, RECURSIVE],
  examples: ["fmt", "fmt -check -diff -recursive"],
  async run(invocation) {
    const { dir, flags, operands, terminal } = invocation;
    if (operands.includes("-")) return formatInput(invocation);
    const result = await api.format({
      dir,
      targets: operands.length > 0 ? operands : undefined,
      recursive: flags.get(RECURSIVE),
      write: !flags.get(CHECK) && flags.get(WRITE) !== false,
      diff: flags.get(DIFF),
    });
    for (const { name, diff = "" } of result.changed ?? []) {
      terminal.print(lines([flags.get(LIST) !== false && name]) + diff);
    }
    printDiagnostics(invocation, result.diagnostics);
    if (!result.ok) return EXIT_ERROR;
    return flags.get(CHECK) && result.changed?.length ? EXIT_UNFORMATTED : 0;
  },
};
