// With a remote backend, a run that ends well leaves no secret from state on the runner's disk, where CI caches and
// build contexts would pick it up.
import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { APPLY, build, read } from "../../lib/local.mjs";
import { startStateServer } from "../../lib/state-server.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  await startStateServer(t);
  await build(t, "-var=password=first-s3cr3t");

  succeeded(await t.subject([...APPLY, "-var=password=second-s3cr3t"]));

  const files = readdirSync(t.dir, { recursive: true }).filter(
    (name) => !name.includes("providers") && statSync(t.path(name)).isFile(),
  );
  const holding = files.filter((name) => read(t, name).includes("s3cr3t"));
  assert.equal(holding.join(", "), "", `the secret is in ${holding.join(", ")}`);
}
