import * as api from "../../api.js";
import * as flag from "../common-flags.js";
import type { Leak } from "../../inventory/leak-status.js";
import { renderCommand } from "../../render/command-line.js";
import { leaksJson, renderLeakList, renderLeaks } from "../../render/leaks.js";
import { renderLeftovers } from "../../render/leftovers.js";
import { counted } from "../../render/text.js";
import type { Command, Invocation } from "../command.js";
import { booleanFlag, UsageError } from "../flags.js";
import { stackOptions } from "../options.js";
import { commandWith } from "../output/next-command.js";
import { printDiagnostics } from "../output/outcome.js";
import { confirm } from "../prompt.js";

const RESTORE = booleanFlag("restore", "Put the objects that are alive back into state.");
const DETAILED_EXITCODE = booleanFlag("detailed-exitcode", "Exit 2 when an object is alive and stays out of state.");

function howToRestore(invocation: Invocation): string {
  const scope = [flag.TARGET, flag.FOLLOW_STATE, flag.ACCEPT_SCOPE, ...flag.PLACE_FLAGS, ...flag.VARIABLE_FLAGS];
  return renderCommand(
    "To put them back, run:",
    commandWith(invocation, ["leaks", "-restore"], scope, invocation.operands),
  );
}

export const leaks: Command = {
  operands: "[STATE...]",
  description:
    "It compares today's state with the files given or, without any, with the backups and rewild's own history, " +
    "and asks the providers about each object that is missing. It also names what a destroy left outside state. It deletes nothing.",
  flags: [
    ...[RESTORE, flag.AUTO_APPROVE, DETAILED_EXITCODE],
    ...[...flag.PLACE_FLAGS, flag.TARGET, flag.FOLLOW_STATE, flag.ACCEPT_SCOPE, flag.PARALLELISM, flag.RETRY_FOR],
    ...[flag.JSON_OUTPUT, flag.INPUT, ...flag.VARIABLE_FLAGS, ...flag.LOCK_FLAGS, ...flag.WARNING_FLAGS],
  ],
  examples: ["leaks", "leaks -restore", "leaks -restore -target=module.network last-week.tfstate"],
  interruptible: true,
  async run(invocation) {
    const { flags, terminal, operands } = invocation;
    const restore = flags.get(RESTORE);
    const asks = restore && !flags.get(flag.AUTO_APPROVE);
    if (asks && flags.get(flag.JSON_OUTPUT))
      throw new UsageError("Approval is needed", "With -json, give -auto-approve.");
    const approve = (wanted: readonly Leak[]): Promise<boolean> => {
      terminal.print(renderLeakList("These would be put back into state:", wanted, terminal.style));
      return confirm(invocation, "Put them back? Check that they are yours: a destroy then deletes them.");
    };
    const result = await api.leaks({
      ...stackOptions(invocation),
      files: operands,
      targets: flags.all(flag.TARGET),
      restore,
      approve: asks ? approve : undefined,
    });
    printDiagnostics(invocation, result.diagnostics);
    const { searched, leaks: found, restored = [], leftovers } = result;
    if (!searched || !found) return 1;
    const back = new Set(restored);
    const outside = found.filter((leak) => leak.status === "alive" && !leak.released && !back.has(leak));
    if (flags.get(flag.JSON_OUTPUT)) terminal.print(leaksJson(searched, found, back, leftovers));
    else {
      terminal.print(renderLeaks(searched, found, terminal.style));
      if (restored.length > 0) terminal.print(`Put ${counted(restored.length, "object")} back into state.\n`);
      if (outside.length > 0 && !restore) terminal.print(howToRestore(invocation));
      if (leftovers) terminal.print(renderLeftovers(leftovers, terminal.style));
      if (leftovers?.left.some(({ heldBack }) => heldBack === undefined)) {
        const command = commandWith(invocation, ["destroy", "-sweep"], flag.PLACE_FLAGS);
        terminal.print(
          renderCommand("To delete those that are not only named, and all that state holds, run:", command),
        );
      }
    }
    if (!result.ok || result.declined) return 1;
    const alive = outside.length + (leftovers?.left.length ?? 0);
    return alive > 0 && flags.get(DETAILED_EXITCODE) ? 2 : 0;
  },
};
