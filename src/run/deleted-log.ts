// The deletes that each run saw succeed, by the serial of the state that it began from. With them `leaks` need not ask
// a cluster that is gone, nor take a stranger's object of the same name for one of ours.
import { join } from "node:path";
import { objectKey } from "../addresses/instance.js";
import type { RunReport } from "../apply/report.js";
import { livesOnlyInState } from "../clouds/rules/knowledge.js";
import { isEncrypted } from "../state/cipher.js";
import type { Disk } from "../state/disk.js";
import { MAX_HISTORY_ENTRIES } from "../state/history/history.js";
import type { Stamp } from "../state/state.js";
import { encryptionOf } from "./stack-backend.js";
import type { Stack } from "./stack.js";

const folderOf = ({ dataDir, workspace }: Stack): string =>
  join(dataDir, "rewild", "deleted", encodeURIComponent(workspace));

/** A name is the version of this layout, then the time, so that names sort oldest first, then the state. */
const PREFIX = "v1-";
const suffixOf = ({ lineage, serial }: Stamp): string => `-${encodeURIComponent(lineage)}-${serial}.txt`;

async function namesIn(disk: Disk, folder: string): Promise<string[]> {
  return (await disk.list(folder)).filter((name) => name.startsWith(PREFIX)).sort();
}

function deletedKeys({ results }: RunReport): string[] {
  return results.flatMap(({ status, step: { kind, change } }) => {
    const isDeleted = status === "done" && (kind === "delete" || (kind === "forget" && change.goesWith !== undefined));
    if (!isDeleted || change.leftAlive || livesOnlyInState(change.provider.source)) return [];
    return change.previousAddress ? objectKey(change.previousAddress, change.deposed) : change.key;
  });
}

export async function logDeletes(stack: Stack, basis: Stamp, rounds: readonly RunReport[]): Promise<void> {
  const keys = rounds.flatMap(deletedKeys);
  if (keys.length === 0) return;
  const { disk } = stack.request.host;
  const folder = folderOf(stack);
  disk.makeFolder(stack.dataDir, folder);
  const content = encryptionOf(stack)
    .state()
    .seal(Buffer.from(keys.join("\n")));
  await disk.write(join(folder, `${PREFIX}${Date.now()}${suffixOf(basis)}`), content);
  for (const name of (await namesIn(disk, folder)).slice(0, -MAX_HISTORY_ENTRIES))
    await disk.remove(join(folder, name));
}

/** The keys, in that state, of the objects that the run which began from it deleted. */
export async function loggedDeletes(stack: Stack, basis: Stamp): Promise<ReadonlySet<string>> {
  const { disk } = stack.request.host;
  const folder = folderOf(stack);
  const name = (await namesIn(disk, folder)).findLast((one) => one.endsWith(suffixOf(basis)));
  if (name === undefined) return new Set();
  const path = join(folder, name);
  const stored = await disk.read(path);
  if (!stored) return new Set();
  const plain = isEncrypted(stored) ? (await encryptionOf(stack).state().open(stored, path)).plain : stored;
  return new Set(plain.toString().split("\n"));
}
