// Recovers from each prefix of a run's journal without starting a command, which is quick enough for every story.
import { join } from "node:path";
import { DEFAULT_WORKSPACE } from "../../../src/backends/backend.js";
import { NO_ENCRYPTION } from "../../../src/state/cipher.js";
import { recover } from "../../../src/state/journal/recovery.js";
import { State } from "../../../src/state/state.js";
import type { MemoryDisk } from "../../support/memory.js";
import type { LiveObject } from "../world/cloud.js";
import { decoded, type World } from "../world/world.js";
import { expectAccountedFor } from "./checks.js";
import type { Round } from "./story.js";

const LOCATION = "terraform.tfstate";

/** What a kill would leave. */
type Kill = Readonly<{ disk: MemoryDisk; stored: Buffer | undefined; live: readonly LiveObject[] }>;

/** The list grows at each change of the journal, the stored state or the cloud. */
export function watchForKills(world: World): Kill[] {
  const kills: Kill[] = [];
  world.onChange = () =>
    kills.push({ disk: world.disk.afterKill(), stored: world.states.get(LOCATION)?.content, live: world.cloud.all() });
  return kills;
}

export async function expectNoKillLoses(kills: readonly Kill[], round: Round) {
  const dataDir = join(round.world.dir, ".terraform");
  const place = { backend: "local", location: LOCATION, workspace: DEFAULT_WORKSPACE, dataDir, cipher: NO_ENCRYPTION };
  let state = new State();
  for (const [index, { disk, stored, live }] of kills.entries()) {
    round.log.push(`killed at change ${index + 1} of ${kills.length}`);
    const earlier = kills[index - 1];
    // A change of the cloud alone leaves the same to recover.
    if (
      !earlier ||
      earlier.stored !== stored ||
      [...disk.files].some(([path, bytes]) => earlier.disk.files.get(path) !== bytes)
    ) {
      state = stored ? decoded(stored).clone() : new State();
      await recover(state, stored, { ...place, disk });
    }
    expectAccountedFor(live, state, round);
    round.log.pop();
  }
}
