import { createInterface } from "node:readline";
import { openConsole } from "../../api.js";
import { renderValue } from "../../render/state.js";
import { renderType } from "../../render/type.js";
import type { Command } from "../command.js";
import { ACCEPT_SCOPE, JSON_FLAGS, LOCK_FLAGS, STATE, VARIABLE_FLAGS, WARNING_FLAGS } from "../common-flags.js";
import { booleanFlag, textFlag } from "../flags.js";
import { stackOptions } from "../options.js";
import { tell } from "../output/messages.js";

const HELP =
  "Type an expression to see its value, or type(…) to see its type. It may span lines while a bracket is open. Leave with exit or Ctrl-D.\n";

const SCOPE = textFlag("scope", "MODULE", "Evaluate inside this module instance, such as module.app[0].");
const PLAN = booleanFlag("plan", "Make a plan first, and evaluate against what it would leave.");

export const console: Command = {
  description:
    "Expressions see the root module and today's state, which is never locked. From a pipe, the first error ends the run.",
  flags: [SCOPE, PLAN, ...JSON_FLAGS, ACCEPT_SCOPE, STATE, ...VARIABLE_FLAGS, ...LOCK_FLAGS, ...WARNING_FLAGS],
  examples: ["console", "console -var-file=staging.tfvars"],
  async run(invocation) {
    const { terminal } = invocation;
    const session = await openConsole({
      ...stackOptions(invocation),
      ask: undefined,
      plan: invocation.flags.get(PLAN),
      scope: invocation.flags.get(SCOPE),
    });
    const { evaluate, isUnfinished, close } = session;
    if ((await tell(invocation, session)) !== 0 || !evaluate || !isUnfinished || !close) return 1;

    const typed = process.stdin.isTTY;
    const input = createInterface({ input: process.stdin, output: typed ? process.stdout : undefined });
    let pending = "";

    const answer = async (): Promise<boolean> => {
      const result = await evaluate(pending);
      pending = "";
      const text = result.value ? renderValue(result.value) : result.type && renderType(result.type);
      return (
        (await tell(invocation, result, text ?? "", (whole) => [{ type: "log", text: whole.trimEnd() }])) === 0 || typed
      );
    };
    try {
      if (typed) input.prompt();
      for await (const line of input) {
        pending += `${line}\n`;
        const text = pending.trim();
        if (text === "exit") break;
        if (text === "help") terminal.print(HELP);
        if (text === "help" || text === "") pending = "";
        else if (!isUnfinished(pending) && !(await answer())) return 1;
        terminal.flush();
        input.setPrompt(pending ? "  " : "> ");
        if (typed) input.prompt();
      }
      if (!typed && pending && pending.trim() !== "exit" && !(await answer())) return 1;

      return 0;
    } finally {
      input.close();
      await close();
    }
  },
};
