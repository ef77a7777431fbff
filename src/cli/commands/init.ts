import * as api from "../../api.js";
import type { InitOptions } from "../../commands/setup/init.js";
import { counted, printable } from "../../render/text.js";
import type { Command, Invocation } from "../command.js";
import {
  ALL,
  BACKEND_CONFIG,
  INPUT,
  JSON_INTO,
  JSON_OUTPUT,
  LOCK_FLAGS,
  TEST_DIRECTORY,
  VARIABLE_FLAGS,
  WARNING_FLAGS,
} from "../common-flags.js";
import { booleanFlag, choiceFlag, textFlag } from "../flags.js";
import { allowsInput, stackOptions } from "../options.js";
import { confirm } from "../prompt.js";
import { openView, runInView } from "../views/open-view.js";

const UPGRADE = booleanFlag("upgrade", "Take the newest modules and providers that the constraints allow.");
const BACKEND = booleanFlag("backend", "With =false, leave the backend as it is.");
const CLOUD = booleanFlag("cloud", "The same as -backend.");
const GET = booleanFlag("get", "With =false, install no modules.");
const RECONFIGURE = booleanFlag("reconfigure", "Take the backend's new settings without moving state.");
const MIGRATE_STATE = booleanFlag("migrate-state", "Copy state to the backend's new place.");
const FORCE_COPY = booleanFlag("force-copy", "The same as -migrate-state, without asking.");
const LOCKFILE = choiceFlag("lockfile", ["readonly"], "Check against the lock file, and never change it.");
const PLUGIN_DIR = textFlag("plugin-dir", "DIR", "Take providers only from here. Repeatable.");
const FROM_MODULE = textFlag(
  "from-module",
  "SOURCE",
  "First copy this module into the directory, which must be empty.",
);
const UPDATE = booleanFlag("update", "Fetch modules again even if they are installed.");

function initOptions(invocation: Invocation): InitOptions {
  const { flags } = invocation;
  return {
    ...stackOptions(invocation),
    upgrade: flags.get(UPGRADE),
    backend: flags.get(BACKEND) ?? flags.get(CLOUD),
    get: flags.get(GET),
    reconfigure: flags.get(RECONFIGURE),
    migrateState: flags.get(MIGRATE_STATE),
    forceCopy: flags.get(FORCE_COPY),
    lockfileReadonly: flags.has(LOCKFILE),
    fromModule: flags.get(FROM_MODULE),
    pluginDirs: flags.all(PLUGIN_DIR),
    testDirectory: flags.get(TEST_DIRECTORY),
    confirm: allowsInput(invocation) ? (question) => confirm(invocation, printable(question)) : undefined,
  };
}

function initStack(invocation: Invocation): Promise<number> {
  return runInView(
    invocation,
    ({ onEvent }) => api.init({ ...initOptions(invocation), onEvent }),
    ({ empty }) => (empty ? "rewild initialized in an empty directory!" : "rewild has been successfully initialized!"),
  );
}

async function initStacks(invocation: Invocation): Promise<number> {
  const { view, onEvent } = openView(invocation);
  const { ok, diagnostics, stacks = [] } = await api.initAll({ ...initOptions(invocation), onEvent });
  for (const { dir, result } of stacks) view.diagnostics(result.diagnostics, dir);
  view.end({ ok, diagnostics }, ok ? `Initialized ${counted(stacks.length, "stack")}.` : undefined);
  return ok ? 0 : 1;
}

export const init: Command = {
  description: "It uses the same .terraform directory and lock file as the stock engines. destroy does it by itself.",
  flags: [
    ...[
      UPGRADE,
      BACKEND,
      CLOUD,
      GET,
      BACKEND_CONFIG,
      RECONFIGURE,
      MIGRATE_STATE,
      FORCE_COPY,
      LOCKFILE,
      PLUGIN_DIR,
      FROM_MODULE,
    ],
    ...[TEST_DIRECTORY, ALL, INPUT, JSON_OUTPUT, JSON_INTO, ...LOCK_FLAGS, ...VARIABLE_FLAGS, ...WARNING_FLAGS],
  ],
  examples: ["init", "init -upgrade", "init -all", "init -backend-config=key=preview-42.tfstate -reconfigure"],
  interruptible: true,
  streams: true,
  run: (invocation) => (invocation.flags.get(ALL) ? initStacks(invocation) : initStack(invocation)),
};

export const get: Command = {
  flags: [UPDATE, TEST_DIRECTORY, JSON_OUTPUT, JSON_INTO, ...VARIABLE_FLAGS],
  examples: ["get", "get -update"],
  interruptible: true,
  streams: true,
  run(invocation) {
    const update = invocation.flags.get(UPDATE);
    const testDirectory = invocation.flags.get(TEST_DIRECTORY);
    return runInView(invocation, (options) => api.getModules({ ...options, update, testDirectory }));
  },
};
