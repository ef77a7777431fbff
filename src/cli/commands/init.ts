import * as commands from "../../commands.js";
import type { Result, RunEvent } from "../../index.js";
import type { Command, Invocation } from "../command.js";
import { booleanFlag, choiceFlag, textFlag } from "../flags.js";
import { allowsInput, stackOptions } from "../options.js";
import { confirm } from "../prompt.js";
import { INPUT, JSON_OUTPUT, LOCK_FLAGS, VARIABLE_FLAGS, WARNING_FLAGS } from "../common-flags.js";
import { openView } from "../views/open-view.js";

const UPGRADE = booleanFlag("upgrade", "Take the newest modules and providers that the constraints allow.");
const BACKEND = booleanFlag("backend", "With =false, leave the backend as it is.");
const CLOUD = booleanFlag("cloud", "The same as -backend.");
const GET = booleanFlag("get", "With =false, install no modules.");
const BACKEND_CONFIG = textFlag("backend-config", "SETTING", "NAME=VALUE, or a file of backend settings. Repeatable.");
const RECONFIGURE = booleanFlag("reconfigure", "Take the backend's new settings without moving state.");
const MIGRATE_STATE = booleanFlag("migrate-state", "Copy state to the backend's new place.");
const FORCE_COPY = booleanFlag("force-copy", "The same as -migrate-state, without asking.");
const LOCKFILE = choiceFlag("lockfile", ["readonly"], "Check against the lock file, and never change it.");
const PLUGIN_DIR = textFlag("plugin-dir", "DIR", "Take providers only from here. Repeatable.");
const UPDATE = booleanFlag("update", "Fetch modules again even if they are installed.");

/** Shows the progress of an installation, as text or as JSON events. */
async function installing<T extends Result>(
  invocation: Invocation,
  work: (onEvent: (event: RunEvent) => void) => Promise<T>,
  farewell: (result: T) => string | undefined,
): Promise<number> {
  const view = openView(invocation);
  const result = await work((event) => view.event(event));
  view.end(result.diagnostics, result.ok ? farewell(result) : undefined);
  return result.ok ? 0 : 1;
}

export const init: Command = {
  description: "It uses the same .terraform directory and lock file as the stock engines. destroy does it by itself.",
  flags: [
    ...[UPGRADE, BACKEND, CLOUD, GET, BACKEND_CONFIG, RECONFIGURE, MIGRATE_STATE, FORCE_COPY, LOCKFILE, PLUGIN_DIR],
    ...[INPUT, JSON_OUTPUT, ...LOCK_FLAGS, ...VARIABLE_FLAGS, ...WARNING_FLAGS],
  ],
  unsupported: {
    "from-module": "Copy the module into the directory first.",
    "test-directory": "It does not read test files.",
  },
  examples: ["init", "init -upgrade", "init -backend-config=key=preview-42.tfstate -reconfigure"],
  interruptible: true,
  run(invocation) {
    const { flags } = invocation;
    const options = {
      ...stackOptions(invocation),
      upgrade: flags.get(UPGRADE),
      backend: flags.get(BACKEND) ?? flags.get(CLOUD),
      get: flags.get(GET),
      backendConfig: flags.all(BACKEND_CONFIG),
      reconfigure: flags.get(RECONFIGURE),
      migrateState: flags.get(MIGRATE_STATE),
      forceCopy: flags.get(FORCE_COPY),
      lockfileReadonly: flags.has(LOCKFILE),
      pluginDirs: flags.all(PLUGIN_DIR),
      confirm: allowsInput(invocation)
        ? (question: string) => confirm(invocation, commands.printable(question))
        : undefined,
    };
    return installing(
      invocation,
      (onEvent) => commands.init({ ...options, onEvent }),
      ({ empty }) =>
        empty ? "rewild initialized in an empty directory!" : "rewild has been successfully initialized!",
    );
  },
};

export const get: Command = {
  flags: [UPDATE, JSON_OUTPUT, ...VARIABLE_FLAGS],
  unsupported: { "test-directory": "It does not read test files." },
  examples: ["get", "get -update"],
  interruptible: true,
  run(invocation) {
    const options = { ...stackOptions(invocation), update: invocation.flags.get(UPDATE) };
    return installing(
      invocation,
      (onEvent) => commands.getModules({ ...options, onEvent }),
      () => undefined,
    );
  },
};
