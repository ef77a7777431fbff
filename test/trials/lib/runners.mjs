// Several runners that share one backend, and steps that wait for the case.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { alive } from "./local.mjs";

/** Options that make a command run as on another machine: with a data directory of its own. */
export const elsewhere = (t, env = {}) => ({ env: { TF_DATA_DIR: join(t.root, "other-runner"), ...env } });

/** For a provisioner that runs `touch waiting; until test -f go; do sleep 0.1; done`. */
export const gate = (t) => ({ reached: () => existsSync(t.path("waiting")), open: () => t.write("go", "") });

/** Every file under world/ is the `filename` of an object in this state. */
export function assertStateHoldsAll(t, stateText, when) {
  const held = (JSON.parse(stateText || "{}").resources ?? []).flatMap(({ instances }) =>
    instances.map(({ attributes }) => attributes.filename),
  );
  const lost = alive(t).filter((name) => !held.includes(`world/${name}`));
  assert.equal(lost.join(", "), "", `alive and not in state ${when}: ${lost.join(", ")}`);
}

/** The backend has every live object, and the run did not have to leave its state in a local file. */
export function assertSaved(t, stateText) {
  assertStateHoldsAll(t, stateText, "on the backend");
  assert.ok(!existsSync(t.path("errored.tfstate")), "the last changes are only in errored.tfstate");
}
