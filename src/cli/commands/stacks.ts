import * as api from "../../api.js";
import { renderStackList, stackListJson } from "../../render/stacks/stack-list.js";
import type { Command } from "../command.js";
import { JSON_OUTPUT, VARIABLE_FLAGS, WARNING_FLAGS } from "../common-flags.js";
import { stackOptions } from "../options.js";
import { conclude } from "../output/outcome.js";

export const stacks: Command = {
  description: "The order comes from terraform_remote_state, and from ids that one stack's objects hold of another's.",
  flags: [JSON_OUTPUT, ...VARIABLE_FLAGS, ...WARNING_FLAGS],
  examples: ["stacks", "stacks -json"],
  interruptible: true,
  async run(invocation) {
    const json = invocation.flags.get(JSON_OUTPUT);
    // A person reads the warning about an order that is in doubt, and a script would act on that order.
    const result = await api.listStacks({ ...stackOptions(invocation), allowUnreadStates: !json });
    const { stacks: all = [], waves = [], applyWaves = [] } = result;
    const list = { stacks: all, waves, applyWaves };
    const text = json ? stackListJson(list) : renderStackList(list, invocation.terminal.style);
    return conclude(invocation, result, text);
  },
};
