import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { DEFAULT_WORKSPACE, type Backend, type LocalPaths } from "../backends/backend.js";
import { keyProviders } from "../backends/key-providers/table.js";
import { hashBlock, readBackendRecord, recordMatches, type BackendRecord } from "../backends/record.js";
import { conformSettings } from "../backends/settings.js";
import { fail, problem, raise, withNext, type Diagnostic } from "../base/diagnostic.js";
import { getOrCreate } from "../base/maps.js";
import { BACKEND, ENCRYPTION } from "../config/blocks/unreadable.js";
import type { BackendBlock } from "../config/model.js";
import { staticScope } from "../config/static-scope.js";
import { isEncrypted } from "../state/cipher.js";
import { Encryption } from "../state/encryption-config.js";
import { decodeState } from "../state/format.js";
import { ifPresent } from "../state/private-file.js";
import { nullValue, type Value } from "../values/value.js";
import { backendAt, decodeBackend, withBackendConfig } from "./backend-config.js";
import type { Access } from "./open-state.js";
import type { Stack } from "./stack.js";

/** `toRecord` is set when `init` has not run, and the choice came from the block alone. */
export type BackendChoice = Readonly<{
  type: string;
  settings: Value;
  toRecord?: BackendRecord;
  /** Set when the choice is of one state, whichever workspace is selected. */
  onlyWorkspace?: string;
}>;

export const DEFAULT_BACKEND: BackendChoice = { type: "local", settings: nullValue() };

const encryptions = new WeakMap<Stack["config"], Encryption>();

/** Guessing would mean using the wrong state, or writing the right one unencrypted. */
function refuseIfUnreadable({ config }: Stack, part: string): void {
  const unreadable = config.unreadable.find(
    ({ modulePath, mightHold }) => modulePath.length === 0 && mightHold === part,
  );
  if (!unreadable) return;
  const detail = `A part of the configuration that cannot be read might hold ${part}. Repair it, then run again.`;
  raise(unreadable.cause, problem("unreadable-state", "State cannot be opened", detail));
}

export function encryptionOf(stack: Stack): Encryption {
  const { config, env } = stack;
  return getOrCreate(encryptions, config, () => {
    refuseIfUnreadable(stack, ENCRYPTION);
    const scope = staticScope(config.root, stack);
    return new Encryption(config.root.module.encryption, env.TF_ENCRYPTION, scope, keyProviders(stack));
  });
}

export function backendBlockOf(stack: Stack): BackendBlock | undefined {
  refuseIfUnreadable(stack, BACKEND);
  return stack.config.root.module.backend;
}

function uninitialized(reason: string): Diagnostic {
  return problem("backend-not-initialized", "Backend initialization required", `${reason} Nothing was changed.`);
}

function needsInit(reason: string): never {
  return raise(withNext(uninitialized(reason), "To set it up, run", "init"));
}

/** Stops until the user has said whether state moves with the backend. */
export function refuseChangedBackend(changed: Diagnostic): never {
  const moving = withNext(changed, "To copy the state over, run", "init", "-migrate-state");
  return raise(withNext(moving, "To leave the state where it is, run", "init", "-reconfigure"));
}

/** Where the default local backend keeps the workspace's state and its backups. */
export function localStateFolder({ dir, workspace }: Stack): string {
  return workspace === DEFAULT_WORKSPACE ? dir : join(dir, "terraform.tfstate.d", workspace);
}

/** Whether the default local backend holds objects that another backend would hide. */
async function hasLocalObjects(stack: Stack): Promise<boolean> {
  const path = join(localStateFolder(stack), "terraform.tfstate");
  const stored = await ifPresent(readFile(path));
  return stored?.length ? isEncrypted(stored) || decodeState(stored, path).objects.size > 0 : false;
}

/** With `needed`, either the block or the record of `init` is enough. */
export async function chooseBackend(stack: Stack, config: Access["config"] = "backend"): Promise<BackendChoice> {
  const { stateAddress, backendConfig = [] } = stack.request;
  if (stateAddress !== undefined) return backendAt(stack, stateAddress);
  const block = backendBlockOf(stack);
  const isConfigured = backendConfig.some(Boolean);
  if (isConfigured && !block)
    fail("invalid-backend", "Missing backend configuration", "-backend-config needs a backend block, or -from.");
  const record = await readBackendRecord(stack.dataDir);
  if (!block) {
    if (record && config !== "needed")
      refuseChangedBackend(uninitialized(`The ${record.type} backend is no longer in the configuration.`));
    return record ?? DEFAULT_BACKEND;
  }
  const { type } = block;
  const { schema } = await stack.request.host.loadBackend(type, block.range);
  const settings = decodeBackend(stack, block, schema);
  // It holds for this run alone, so the next one without the flags cannot take this state for its own.
  if (isConfigured) return { type, settings: await withBackendConfig(stack, type, settings, backendConfig) };
  if (record) {
    if (recordMatches(record, type, schema, settings)) return record;
    refuseChangedBackend(
      uninitialized("The backend's configuration has changed since this directory was initialized."),
    );
  }
  if (config !== "needed") needsInit(`The ${type} backend has not been initialized in this directory.`);
  const isDefault =
    type === "local" && hashBlock(type, settings) === hashBlock(type, conformSettings(type, schema, nullValue()));
  if (!isDefault && (await hasLocalObjects(stack))) {
    needsInit(`There is a local state that has not been moved to the ${type} backend.`);
  }
  return { type, settings, toRecord: { type, settings, hash: hashBlock(type, settings) } };
}

export async function openBackend(stack: Stack, choice: BackendChoice, localPaths?: LocalPaths): Promise<Backend> {
  const definition = await stack.request.host.loadBackend(choice.type);
  const settings = conformSettings(choice.type, definition.schema, choice.settings);
  const backend = await definition.open(settings, { dir: stack.dir, env: stack.env, localPaths });
  return choice.onlyWorkspace === undefined ? backend : narrowedTo(backend, choice.onlyWorkspace);
}

export async function withBackend<T>(
  stack: Stack,
  choice: BackendChoice,
  work: (backend: Backend) => Promise<T>,
): Promise<T> {
  const backend = await openBackend(stack, choice);
  try {
    return await work(backend);
  } finally {
    await backend.close();
  }
}

/** The one state that an address names, whichever workspace is selected. */
function narrowedTo(backend: Backend, workspace: string): Backend {
  return {
    singleWorkspace: true,
    workspaces: () => Promise.resolve([DEFAULT_WORKSPACE]),
    store: () => backend.store(workspace),
    deleteWorkspace: () => fail("invalid-workspace", "Workspaces not supported", "-from names one state."),
    close: () => backend.close(),
  };
}
