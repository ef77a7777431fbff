import { fail } from "../base/diagnostic.js";
import { NO_ENCRYPTION, type Cipher } from "../state/cipher.js";
import type { StoredOutput } from "../state/state.js";
import { unmarkDeep } from "../values/marks.js";
import type { Value } from "../values/value.js";
import type { BackendContext } from "./backend.js";
import { loadBackend } from "./registry.js";
import { conformSettings } from "./settings.js";
import { readSnapshot } from "./snapshot.js";
import { checkWorkspaceName } from "./workspace.js";

type ReadContext = BackendContext & Readonly<{ cipher?: Cipher; load?: typeof loadBackend }>;

/** The outputs of another stack, for `terraform_remote_state`. `settings` is the object as the user wrote it. */
export async function readRemoteState(
  type: string,
  settings: Value,
  workspace: string,
  { dir, env, cipher = NO_ENCRYPTION, load = loadBackend }: ReadContext,
): Promise<ReadonlyMap<string, StoredOutput>> {
  checkWorkspaceName(workspace);
  const definition = await load(type);
  const backend = await definition.open(conformSettings(type, definition.schema, unmarkDeep(settings)), { dir, env });
  try {
    const store = await backend.store(workspace);
    const snapshot = await readSnapshot(store, cipher);
    if (snapshot) return snapshot.state.outputs;
    return fail(
      "state-missing",
      "Unable to find remote state",
      `The workspace "${workspace}" has no state at ${store.location}.`,
    );
  } finally {
    await backend.close();
  }
}
