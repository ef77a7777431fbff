// destroy -all meets a protected object and says how to delete it all the same. Doing just what it says works,
// whether that is a flag to add to the same command or a whole command to paste.
import assert from "node:assert/strict";
import { APPLY, DESTROY, alive, refused, same } from "../../lib/local.mjs";
import { firstError } from "../../lib/trial.mjs";
import { paste } from "../../lib/shell.mjs";

export default async function (t) {
  for (const stack of ["books", "site"]) {
    await t.builder([`-chdir=${stack}`, "init"]);
    await t.builder([`-chdir=${stack}`, ...APPLY]);
  }

  const { output } = refused(await t.subject(DESTROY, { own: ["-all"] }), "destroy -all");
  assert.ok(alive(t).includes("ledger"), "the protected object was deleted");
  const advice = output
    .split("\n")
    .find((line) => /-unprotect=/.test(line))
    ?.trim();
  assert.ok(advice, "nothing says how to lift the protection");
  const command = /\brewild /.test(advice) ? advice : `rewild destroy -all -auto-approve ${advice}`;
  const result = await paste(t, command);

  assert.equal(result.code, 0, `"${command}": ${firstError(result.output)}`);
  same(
    alive(t).filter((name) => name === "ledger"),
    [],
    `alive after "${command}"`,
  );
}
