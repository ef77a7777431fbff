// The earlier versions of a state that a versioned bucket keeps.
import type { StoredVersion } from "../../backends/backend.js";
import { openSnapshot } from "../../backends/snapshot.js";
import type { Diagnostics } from "../../base/diagnostic.js";
import { errorsOf, settleAll, throwIfInterrupted } from "../../base/errors.js";
import { identityOf, type Earlier } from "../../inventory/forgotten.js";
import { chooseBackend, encryptionOf, withBackend } from "../../run/stack-backend.js";
import type { Stack } from "../../run/stack.js";
import { keyOf, type State } from "../../state/state.js";

const READ_AT_ONCE = 8;

function warnOfGap(diagnostics: Diagnostics, summary: string, error: unknown): [] {
  for (const { detail } of errorsOf(error)) diagnostics.warn("not-searched", summary, detail);
  return [];
}

/** What sets a version apart for the search. Most versions are checkpoints that hold nothing new. */
function contentsOf({ objects }: State): string[] {
  const managed = [...objects.values()].filter(({ address }) => address.mode === "managed");
  return managed.map((object) => `${keyOf(object)} ${identityOf(object)}`);
}

/**
 * Newest first. A version that holds no object beyond those of the newer ones is searched and then let go, so that
 * memory does not grow with the history. `searched` names them all.
 */
export async function storedVersions(stack: Stack): Promise<{ earlier: Earlier[]; searched: string[] }> {
  const { diagnostics, signal } = stack.request;
  const cipher = encryptionOf(stack).state();
  const open = async ({ name, read }: StoredVersion): Promise<Earlier[]> => {
    try {
      const stored = await read();
      return stored.length > 0 ? [{ name, state: (await openSnapshot(stored, cipher, name)).state }] : [];
    } catch (error) {
      return warnOfGap(diagnostics, "An earlier state was not searched", error);
    }
  };
  return withBackend(stack, await chooseBackend(stack, "needed"), async (backend) => {
    const store = await backend.store(stack.workspace);
    const listed = store
      .versions?.()
      .catch((error) => warnOfGap(diagnostics, "Earlier versions were not searched", error));
    const versions = (await listed) ?? [];
    const found = { earlier: [] as Earlier[], searched: [] as string[] };
    const seen = new Set<string>();
    for (let at = 0; at < versions.length; at += READ_AT_ONCE) {
      throwIfInterrupted(signal);
      for (const version of (await settleAll(versions.slice(at, at + READ_AT_ONCE).map(open))).flat()) {
        const before = seen.size;
        for (const object of contentsOf(version.state)) seen.add(object);
        if (seen.size > before) found.earlier.push(version);
        found.searched.push(version.name);
      }
    }
    return found;
  });
}
