// terraform_remote_state: the root outputs of another stack.
import { DiagnosticError } from "../../base/diagnostic.js";
import type { StoredOutput } from "../../state/state.js";
import { blockSchema } from "../../values/schema.js";
import { DYNAMIC, STRING } from "../../values/types.js";
import { entriesIn, entryOf, nullValue, objectValue, textIn, type Value } from "../../values/value.js";
import type { ProviderDiagnostic, Reply } from "../provider.js";
import { providerError } from "../reply.js";

/** `settings` is an object as the user wrote it. Throws a `DiagnosticError` when the workspace has no state. */
export type RemoteStateReader = (
  type: string,
  settings: Value,
  workspace: string,
  address?: string,
) => Promise<ReadonlyMap<string, StoredOutput>>;

export const REMOTE_STATE_TYPE = "terraform_remote_state";

export const REMOTE_STATE_BLOCK = blockSchema({
  attributes: {
    backend: { type: STRING, required: true, description: "The type of the backend that holds the state." },
    config: { type: DYNAMIC, optional: true, description: "That backend's settings, as an object." },
    defaults: { type: DYNAMIC, optional: true, description: "Values for outputs that the state lacks." },
    outputs: { type: DYNAMIC, computed: true, description: "The state's root outputs, by name." },
    workspace: { type: STRING, optional: true, description: "The workspace to read, if not the default one." },
  },
});

export function validateRemoteState(config: Value): ProviderDiagnostic[] {
  return ["config", "defaults"]
    .filter((name) => !["dynamic", "object", "map"].includes(entryOf(config, name)?.type.kind ?? "dynamic"))
    .map((name) => providerError("Invalid remote state argument", `"${name}" must be an object or a map.`, [name]));
}

export async function readRemoteOutputs(
  config: Value,
  read: RemoteStateReader,
  address?: string,
): Promise<Reply<{ value: Value }>> {
  const failed = (diagnostics: ProviderDiagnostic[]): Reply<{ value: Value }> => ({ value: nullValue(), diagnostics });
  const problems = validateRemoteState(config);
  if (problems.length > 0) return failed(problems);
  const backend = entryOf(config, "backend");
  if (backend?.kind !== "string") {
    return failed([providerError("Invalid remote state argument", '"backend" must name a backend.', ["backend"])]);
  }
  const workspace = textIn(entryOf(config, "workspace")) ?? "default";
  try {
    const settings = objectValue(entriesIn(entryOf(config, "config")));
    const stored = await read(backend.value, settings, workspace, address);
    const outputs = new Map(entriesIn(entryOf(config, "defaults")));
    for (const [name, { value }] of stored) outputs.set(name, value);
    return { value: objectValue([...entriesIn(config), ["outputs", objectValue(outputs)]]), diagnostics: [] };
  } catch (error) {
    if (!(error instanceof DiagnosticError)) throw error;
    return failed(error.diagnostics.map(({ severity, summary, detail }) => ({ severity, summary, detail })));
  }
}
