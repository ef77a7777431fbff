import * as api from "../../api.js";
import type { Command } from "../command.js";
import {
  AUTO_APPROVE,
  BACKUP,
  JSON_FLAGS,
  JSON_OUTPUT,
  LOCK_FLAGS,
  PLACE_FLAGS,
  STATE,
  STATE_FILE_FLAGS,
  STATE_OUT,
  VARIABLE_FLAGS,
} from "../common-flags.js";
import { booleanFlag, textFlag, UsageError } from "../flags.js";
import { readFile, readStandardInput } from "../input-files.js";
import { stackOptions } from "../options.js";
import { messagesOf, tell } from "../output/messages.js";
import { conclude, lines } from "../output/outcome.js";
import { confirm } from "../prompt.js";

const ID = textFlag("id", "ID", "List only the objects whose id is this.");
const DRY_RUN = booleanFlag("dry-run", "Say what would be done, and do nothing.");
const ALL = booleanFlag("all", "Dismiss every create of unknown outcome.");
const FORCE = booleanFlag("force", "Write it even if its lineage differs or its serial is older.");
const ALLOW_MISSING = booleanFlag("allow-missing", "Succeed even if state has no such object.");
const NO_QUESTION = booleanFlag("force", "Do not ask.");

const BACKUP_OUT = textFlag("backup-out", "FILE", "Where to keep the old state of -state-out; - for nowhere.");

const EDIT_FLAGS = [...JSON_FLAGS, ...LOCK_FLAGS, ...VARIABLE_FLAGS];

export const list: Command = {
  operands: "[ADDRESS...]",
  flags: [ID, ...JSON_FLAGS, ...PLACE_FLAGS, ...VARIABLE_FLAGS],
  examples: ["state list", "state list module.network", "state list -id=vpc-0a1b2c3d"],
  async run(invocation) {
    const { operands, flags } = invocation;
    const result = await api.listState({ ...stackOptions(invocation), addresses: operands, id: flags.get(ID) });
    return tell(invocation, result, lines(result.addresses ?? []), (text) => messagesOf(text, "resource_address"));
  },
};

export const identities: Command = {
  operands: "[ADDRESS...]",
  description: "An import block can name an object by its identity. Not every provider gives one.",
  flags: [ID, JSON_OUTPUT, ...PLACE_FLAGS, ...VARIABLE_FLAGS],
  examples: ["state identities -json"],
  async run(invocation) {
    const { operands, flags } = invocation;
    if (!flags.get(JSON_OUTPUT)) throw new UsageError("Missing flag", "state identities needs -json.");
    const result = await api.listIdentities({ ...stackOptions(invocation), addresses: operands, id: flags.get(ID) });
    const entries = [...(result.identities ?? [])].map(([address, json]) => `${JSON.stringify(address)}:${json}`);
    return conclude(invocation, result, `{${entries.join(",")}}\n`);
  },
};

export const move: Command = {
  operands: "FROM TO",
  description: "No real object changes. With -state-out, the objects move to another state file.",
  flags: [DRY_RUN, ...PLACE_FLAGS, STATE_OUT, BACKUP, BACKUP_OUT, ...EDIT_FLAGS],
  examples: ["state mv aws_vpc.main module.network.aws_vpc.main", "state mv -dry-run module.old module.new"],
  interruptible: true,
  async run(invocation) {
    const [from = "", to = ""] = invocation.operands;
    const dryRun = invocation.flags.get(DRY_RUN);
    const backupOutPath = invocation.flags.get(BACKUP_OUT) || undefined;
    const result = await api.moveState({ ...stackOptions(invocation), from, to, dryRun, backupOutPath });
    const moves = result.moves?.map((one) => `${dryRun ? "Would move" : "Move"} "${one.from}" to "${one.to}"`) ?? [];
    return tell(invocation, result, lines([...moves, !dryRun && `Successfully moved ${moves.length} object(s).`]));
  },
};

export const remove: Command = {
  operands: "ADDRESS...",
  description: "The real objects stay, and rewild no longer manages them.",
  flags: [DRY_RUN, ...PLACE_FLAGS, BACKUP, ...EDIT_FLAGS],
  examples: ["state rm aws_s3_bucket.logs", "state rm -dry-run module.legacy"],
  interruptible: true,
  async run(invocation) {
    const dryRun = invocation.flags.get(DRY_RUN);
    const result = await api.removeState({ ...stackOptions(invocation), addresses: invocation.operands, dryRun });
    const removed = result.removed?.map((address) => `${dryRun ? "Would remove" : "Removed"} ${address}`) ?? [];
    const total = !dryRun && `Successfully removed ${removed.length} resource instance(s).`;
    return tell(invocation, result, lines([...removed, total]));
  },
};

export const dismiss: Command = {
  operands: "[ADDRESS...]",
  description:
    "When a run dies, state names the creates that it may have sent, and every destroy fails until they are accounted for. " +
    "Dismiss one when you have seen that its object does not exist. No object in state changes.",
  flags: [ALL, ...PLACE_FLAGS, ...EDIT_FLAGS],
  examples: ["state dismiss aws_vpc.main", "state dismiss -all"],
  interruptible: true,
  async run(invocation) {
    const { operands: addresses, flags } = invocation;
    const result = await api.dismissCreates({ ...stackOptions(invocation), addresses, all: flags.get(ALL) });
    const dismissed = result.dismissed?.map((address) => `Dismissed ${address}`) ?? [];
    return tell(invocation, result, lines(dismissed.length > 0 ? dismissed : ["There was nothing to dismiss."]));
  },
};

export const pull: Command = {
  description: "It holds sensitive values.",
  flags: [...PLACE_FLAGS, ...VARIABLE_FLAGS],
  examples: ["state pull > copy.tfstate"],
  async run(invocation) {
    const result = await api.pullState(stackOptions(invocation));
    return conclude(invocation, result, result.text);
  },
};

export const push: Command = {
  operands: "FILE",
  description: "Give - to read standard input.",
  flags: [FORCE, ...PLACE_FLAGS, ...EDIT_FLAGS],
  examples: ["state push copy.tfstate"],
  interruptible: true,
  async run(invocation) {
    const [file = ""] = invocation.operands;
    const source =
      file === "-"
        ? { content: await readStandardInput(invocation), name: "standard input" }
        : { content: readFile(invocation, file), name: file };
    const result = await api.pushState({
      ...stackOptions(invocation),
      ...source,
      force: invocation.flags.get(FORCE),
    });
    return tell(invocation, result);
  },
};

export const replaceProvider: Command = {
  operands: "FROM TO",
  flags: [AUTO_APPROVE, STATE, BACKUP, ...EDIT_FLAGS],
  examples: ["state replace-provider hashicorp/oci oracle/oci"],
  interruptible: true,
  async run(invocation) {
    const { operands, flags } = invocation;
    const [from = "", to = ""] = operands;
    const result = await api.replaceProvider({
      ...stackOptions(invocation),
      from,
      to,
      approve: async (change) => {
        const resources = change.resources.map((address) => `  ${address}`);
        const text = `The provider changes from ${change.from} to ${change.to} for:`;
        const message = { type: "replace_provider", text, fields: change };
        await tell(invocation, { ok: true, diagnostics: [] }, lines([text, ...resources]), () => [message]);
        return flags.get(AUTO_APPROVE) || (await confirm(invocation, "Do you want to make these changes?"));
      },
    });
    const count = result.resources?.length;
    const done = count ? `Successfully replaced provider for ${count} resources.` : "No matching resources found.";
    return tell(invocation, result, lines([result.declined ? "Cancelled replacing providers." : done]));
  },
};

function taintCommand(name: "taint" | "untaint", done: string): Command {
  return {
    operands: "ADDRESS",
    flags: [ALLOW_MISSING, ...STATE_FILE_FLAGS, ...EDIT_FLAGS],
    examples: [`${name} 'aws_instance.web[0]'`],
    interruptible: true,
    async run(invocation) {
      const [address = ""] = invocation.operands;
      const options = { ...stackOptions(invocation), address, allowMissing: invocation.flags.get(ALLOW_MISSING) };
      const result = await (name === "taint" ? api.taint(options) : api.untaint(options));
      return tell(
        invocation,
        result,
        lines([result.changed && `Resource instance ${result.address} has been ${done}.`]),
      );
    },
  };
}

export const taint = taintCommand("taint", "marked as tainted");
export const untaint = taintCommand("untaint", "successfully untainted");

export const forceUnlock: Command = {
  operands: "LOCK_ID",
  description: "The error about a held lock gives its id. Be sure that the run that took it has ended.",
  flags: [NO_QUESTION, ...JSON_FLAGS, ...PLACE_FLAGS, ...VARIABLE_FLAGS],
  examples: ["force-unlock 1f3a9c52-7d0e-4b8a-9c61-2f5e8d7a4b10"],
  async run(invocation) {
    const [id = ""] = invocation.operands;
    const question =
      "Do you really want to force-unlock? If the lock's owner still runs, two runs may write the state.";
    const approve = invocation.flags.get(NO_QUESTION) ? undefined : () => confirm(invocation, question);
    const result = await api.forceUnlock({ ...stackOptions(invocation), id, approve });
    const code = await tell(
      invocation,
      result,
      result.declined ? "force-unlock cancelled.\n" : "The state is unlocked.\n",
    );
    return result.declined ? 1 : code;
  },
};
