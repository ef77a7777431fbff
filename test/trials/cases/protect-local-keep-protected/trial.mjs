// -keep-protected leaves a protected object and all that it needs, directly or not. What uses it, what shares its needs
// and what is unrelated all go, and the run succeeds. With nothing else left, a second run succeeds too.
import { addresses, build, liveFiles } from "../../lib/disk.mjs";
import { same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";

const KEPT = ["disk", "key", "ledger", "licence"];

export default async function (t) {
  await build(t);

  for (const run of ["first", "second"]) {
    succeeded(await t.subject(["destroy", "-auto-approve"], { own: ["-keep-protected"] }));

    same(liveFiles(t), KEPT, `alive after the ${run} run`);
    same(
      addresses(t),
      KEPT.map((name) => `local_file.${name}`),
      `in state after the ${run} run`,
    );
  }
}
