// One network serves two workspaces of an app, and only one is selected. `destroy -all` leaves the other workspace alone, and
// so the network that it stands on too: it exits 1 and names that workspace.
import assert from "node:assert/strict";
import { APPLY, DESTROY, alive, refused } from "../../lib/local.mjs";

export default async function (t) {
  const inStack = (dir, ...args) => t.builder([`-chdir=${dir}`, ...args]);
  for (const dir of ["network", "app"]) {
    await inStack(dir, "init");
    await inStack(dir, ...APPLY);
  }
  await inStack("app", "workspace", "new", "production");
  await inStack("app", ...APPLY);
  await inStack("app", "workspace", "select", "default");

  const result = await t.subject([...DESTROY, "-all"]);

  for (const name of ["app-production", "network"])
    assert.ok(alive(t).includes(name), `exit ${result.code}, and ${name} is deleted; alive: ${alive(t)}`);
  assert.ok(refused(result, "destroy -all").output.includes("production"), "the workspace is not named");
}
