// init installs from a filesystem mirror and writes the builder's lock file, so the builder works in the folder with no init of its own.
// A version that does not exist, a wrong checksum and a change to a read-only lock file are refused.
import assert from "node:assert/strict";
import { APPLY, alive, read, refused, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const LOCK = ".terraform.lock.hcl";
  const entries = () =>
    read(t, LOCK)
      .split("\n")
      .map((line) => line.trim())
      .filter((line) => line && !line.startsWith("#"));
  await t.builder(["init"]);
  const expected = entries();
  t.remove(LOCK);
  t.remove(".terraform");

  succeeded(await t.subject(["init"]));

  same(
    entries().filter((line, i) => line !== expected[i]),
    [],
    "lines of the lock file that differ",
  );
  succeeded(await t.builder(APPLY, { mayFail: true }));
  same(alive(t), ["object"], "alive");

  const lock = read(t, LOCK);
  t.write("more.tf", 'resource "time_static" "more" {}\n');
  refused(await t.subject(["init", "-lockfile=readonly"]), "a new provider with -lockfile=readonly");
  t.write("more.tf", 'terraform {\n  required_providers {\n    time = { version = "> 99" }\n  }\n}\n');
  refused(await t.subject(["init"]), "a version that does not exist");
  assert.ok(read(t, LOCK) === lock, "a refused init changed the lock file");

  t.remove("more.tf");
  t.remove(".terraform");
  t.write(LOCK, lock.replace(/h1:[^"]+/, `h1:${"A".repeat(43)}=`));
  refused(await t.subject(["init"]), "a wrong checksum");
}
