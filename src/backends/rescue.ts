import { join } from "node:path";
import { messageOf, problem, type Diagnostic } from "../base/diagnostic.js";
import type { Disk } from "../state/disk.js";

export type Rescue = Readonly<{
  disk: Disk;
  dir: string;
  content: Buffer;
  /** Whether another run has the state, which a push would overwrite. */
  taken: boolean;
  /** The journal, if it holds all that this run did. */
  journal: string | undefined;
}>;

/** Keeps a state that the backend does not have in a local file, and says what to do with it. */
export async function rescueState({ disk, dir, content, taken, journal }: Rescue): Promise<Diagnostic> {
  let name = "errored.tfstate";
  const summary = "Failed to save state";
  try {
    // An earlier one may be the only record of another run's objects.
    for (let count = 2; (await disk.size(join(dir, name))) !== undefined; count++) name = `errored-${count}.tfstate`;
    await disk.write(join(dir, name), content);
  } catch (error) {
    const advice = journal
      ? `What this run did is in ${journal}. Keep that file: the next run in this folder recovers from it.`
      : "Nor could the journal be written in full, so check the steps that this run finished last against state.";
    return problem("state-not-saved", summary, `${name} could not be written either: ${messageOf(error)}\n\n${advice}`);
  }
  const advice = taken
    ? "Pushing it could overwrite what the other run did, so first compare it with `rewild state pull`. Then"
    : "Before any run elsewhere, and once the backend takes writes again,";
  return problem(
    "state-not-saved",
    summary,
    `The backend does not have this run's changes. The whole state is in ${name}. ${advice} push it:\n\n` +
      `  rewild state push ${name}`,
  );
}
