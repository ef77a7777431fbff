// A create is cut off, by its provider's death or by a second interrupt. It is not tried again, what was finished is
// kept, and the user is told that the object may exist: a destroy fails until that create is dismissed. A provider that
// dies during a refresh is started again.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { assertNames } from "../../lib/disk.mjs";
import {
  APPLY,
  DESTROY,
  addresses,
  alive,
  descendants,
  hangingCreate,
  refused,
  same,
  start,
} from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";

function killProviders(run) {
  const providers = descendants(run.pid).filter(({ program }) => program.includes("terraform-provider-local"));
  assert.ok(providers.length > 0, "no provider was running");
  for (const { pid } of providers) process.kill(pid, "SIGKILL");
}

/** A pipe opens for writing only once something reads it. */
function hasReader(t, name) {
  try {
    const pipe = openSync(t.path(name), constants.O_WRONLY | constants.O_NONBLOCK);
    t.defer(() => closeSync(pipe));
    return true;
  } catch (error) {
    if (error.code !== "ENXIO") throw error;
    return false;
  }
}

export default async function (t) {
  await t.builder(["init"]);
  async function hang() {
    const create = hangingCreate(t, "world/slow");
    const run = start(t.subject, APPLY);
    await run.until(create.begun, "the slow create began");
    t.remove("world/slow");
    return run;
  }

  async function dismiss(destroyed) {
    assertNames(refused(destroyed, "a destroy with a create in doubt"), "state dismiss local_file.slow");
    same([alive(t), addresses(t)], [[], []], "alive and in state");
    succeeded(await t.subject(["state", "dismiss", "local_file.slow"]));
    succeeded(await t.subject(DESTROY));
  }

  let run = await hang();
  killProviders(run);
  assertNames(refused(await run.result, "the provider died"), "local_file.slow", "may have been created");
  same([alive(t), addresses(t)], [["first"], ["local_file.first"]], "alive and in state");

  await dismiss(await t.subject(DESTROY));
  run = await hang();
  while (!run.ended) {
    process.kill(run.pid, "SIGINT");
    await Promise.race([run.result, sleep(1500)]);
  }
  assertNames(refused(await run.result, "a second interrupt"), "Exiting at once");

  t.remove("world/first");
  execFileSync("mkfifo", [t.path("world/first")]);
  run = start(t.subject, DESTROY);
  await run.until(() => hasReader(t, "world/first"), "the refresh began");
  t.remove("world/first");
  t.write("world/first", "first");
  killProviders(run);
  await dismiss(await run.result);
}
