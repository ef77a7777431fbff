import * as api from "../../api.js";
import { renderWorkspaceDetails, workspacesJson } from "../../render/stacks/workspaces.js";
import type { Command } from "../command.js";
import { JSON_FLAGS, LOCK_FLAGS, VARIABLE_FLAGS } from "../common-flags.js";
import { booleanFlag, textFlag } from "../flags.js";
import { stackOptions } from "../options.js";
import { jsonPrinter } from "../output/json-file.js";
import { tell } from "../output/messages.js";
import { conclude, lines } from "../output/outcome.js";

const FROM_STATE = textFlag("state", "FILE", "Start from a copy of this state file.");
const DETAILS = booleanFlag("details", "Show each one's age, number of objects and lock.");
const OR_CREATE = booleanFlag("or-create", "Create the workspace if there is none of that name.");
const FORCE = booleanFlag("force", "Delete it even if its state holds objects, which are then forgotten.");

const created = (name: string): string => `Created and switched to workspace "${name}"!`;

export const list: Command = {
  flags: [DETAILS, ...JSON_FLAGS, ...VARIABLE_FLAGS],
  examples: ["workspace list", "workspace list -details"],
  async run(invocation) {
    const { flags, terminal } = invocation;
    const [printer, detailed] = [jsonPrinter(invocation), flags.get(DETAILS)];
    const result = await api.listWorkspaces({
      ...stackOptions(invocation),
      details: printer !== undefined || detailed,
    });
    const { details, current = "" } = result;
    // One workspace that cannot be read does not hide the others.
    if (details) printer?.print(workspacesJson(details, current, Date.now()));
    if (printer === terminal) return conclude(invocation, result);
    if (details && detailed) {
      terminal.print(renderWorkspaceDetails(details, current, Date.now(), terminal.style));
      return conclude(invocation, result);
    }
    const names = result.workspaces?.map((name) => `${name === result.current ? "*" : " "} ${name}`) ?? [];
    if (result.overridden) invocation.terminal.printError("TF_WORKSPACE selects the workspace.\n");
    return conclude(invocation, result, `${lines(names)}\n`);
  },
};

export const show: Command = {
  flags: VARIABLE_FLAGS,
  examples: ["workspace show"],
  async run(invocation) {
    const result = await api.showWorkspace(stackOptions(invocation));
    return conclude(invocation, result, lines([result.current]));
  },
};

export const create: Command = {
  operands: "NAME",
  flags: [FROM_STATE, ...JSON_FLAGS, ...LOCK_FLAGS, ...VARIABLE_FLAGS],
  examples: ["workspace new preview-42"],
  interruptible: true,
  async run(invocation) {
    const [name = ""] = invocation.operands;
    const fromState = invocation.flags.get(FROM_STATE);
    const result = await api.newWorkspace({ ...stackOptions(invocation), statePath: undefined, name, fromState });
    return tell(invocation, result, lines([created(name)]));
  },
};

export const select: Command = {
  operands: "NAME",
  flags: [OR_CREATE, ...JSON_FLAGS, ...VARIABLE_FLAGS],
  examples: ["workspace select default", "workspace select -or-create preview-42"],
  interruptible: true,
  async run(invocation) {
    const [name = ""] = invocation.operands;
    const orCreate = invocation.flags.get(OR_CREATE);
    const result = await api.selectWorkspace({ ...stackOptions(invocation), name, orCreate });
    return tell(invocation, result, lines([result.created ? created(name) : `Switched to workspace "${name}".`]));
  },
};

export const remove: Command = {
  operands: "NAME",
  flags: [FORCE, ...JSON_FLAGS, ...LOCK_FLAGS, ...VARIABLE_FLAGS],
  examples: ["workspace delete preview-42"],
  interruptible: true,
  async run(invocation) {
    const [name = ""] = invocation.operands;
    const result = await api.deleteWorkspace({
      ...stackOptions(invocation),
      name,
      force: invocation.flags.get(FORCE),
    });
    return tell(invocation, result, lines([`Deleted workspace "${name}"!`]));
  },
};
