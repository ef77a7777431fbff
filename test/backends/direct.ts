// Backends opened without a stack.
import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { StateStore } from "../../src/backends/backend.js";
import { newLockInfo } from "../../src/backends/lock.js";
import { loadBackend } from "../../src/backends/registry.js";
import { conformSettings } from "../../src/backends/settings.js";
import { fromPlain } from "../../src/values/plain.js";
import { stateText } from "../state/support.js";
import { engineEnv } from "../support/tools.js";

export type Given = Record<string, unknown>;
export type Place = { type: string; settings: Given; env?: Record<string, string> };

export const unique = () => `s${randomUUID().slice(0, 8)}`;
export const STATE = Buffer.from(stateText("terraform_data.ours"));
export const STAMP = { lineage: "test-lineage", serial: 3 };

export const attributes = (settings: Given) =>
  Object.entries(settings)
    .map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`)
    .join("");

export const asBlock = ({ type, settings, env }: Place) => ({
  block: `backend "${type}" {\n${attributes(settings)}}`,
  env,
});

export async function openBackend({ type, settings, env }: Place) {
  const { schema, open } = await loadBackend(type);
  const dir = join(tmpdir(), unique());
  const backend = await open(conformSettings(type, schema, fromPlain(settings)), {
    dir,
    env: { ...engineEnv(dir), ...env },
  });
  onTestFinished(() => backend.close());
  return backend;
}

export const openStore = async (place: Place) => (await openBackend(place)).store("default");

/** The text of the error that reading gives. */
export const readError = (place: Place) =>
  openStore(place)
    .then((store) => store.read())
    .then(() => "no error", String);

export async function expectRoundTrip(store: StateStore) {
  expect(await store.read()).toBeUndefined();
  await store.write(STATE, STAMP);
  expect(await store.read()).toEqual(STATE);
}

export function testLostLock(place: () => Place) {
  test("only its own id forces a lock, and its holder then knows that it is lost", async () => {
    const where = place();
    const [holder, other] = [await openStore(where), await openStore(where)];
    const info = newLockInfo("apply");
    const attempt = await holder.lock(info);
    await expect(other.forceUnlock("12345")).rejects.toThrow("not 12345");
    expect(await holder.holdsLock()).toBe(true);
    await other.forceUnlock((attempt.kind === "locked" && attempt.id) || info.ID);
    expect(await other.lock(newLockInfo("apply"))).toMatchObject({ kind: "locked" });
    expect([await holder.holdsLock(), await other.holdsLock()]).toEqual([false, true]);
  });
}
