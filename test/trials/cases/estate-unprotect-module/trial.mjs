// -unprotect takes a module instance or a whole module, with all that is nested in it, and no module whose name only begins the
// same. "*" lifts every protection.
import { assertAllGone, build, liveFiles, refuses } from "../../lib/disk.mjs";
import { DESTROY, same } from "../../lib/local.mjs";
import { assertErrorNames } from "../../lib/output.mjs";
import { succeeded } from "../../lib/trial.mjs";

const OUTSIDE = ["ledger", "replica", "replica-backup"];

export default async function (t) {
  await build(t);
  const only = async (address) =>
    succeeded(await t.subject(DESTROY, { own: [`-unprotect=${address}`, "-keep-protected"] }));

  assertErrorNames(
    await refuses(t, DESTROY, { own: ["-unprotect=module.db"] }),
    "local_file.ledger",
    "module.db_replica.local_file.data",
  );

  await only('module.db["eu"]');
  same(liveFiles(t), ["db-us", "db-us-backup", ...OUTSIDE], "alive after one instance");
  await only("module.db");
  same(liveFiles(t), OUTSIDE, "alive after the module");

  succeeded(await t.subject(DESTROY, { own: ["-unprotect=*"] }));
  assertAllGone(t);
}
