// Backends opened without a stack.
import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import type { StateStore } from "../../src/backends/backend.js";
import { loadBackend } from "../../src/backends/registry.js";
import { conformSettings } from "../../src/backends/settings.js";
import { fromPlain } from "../../src/values/plain.js";
import { scratch, stateText } from "../state/support.js";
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

export const stackOn = (place: Place) => scratch({ "main.tf": `terraform {\n${asBlock(place).block}\n}` }, place.env);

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

/** Gives a store that has written a state, over which another store has then written. */
export async function overtakenStore(place: Place) {
  const store = await openStore(place);
  await expectRoundTrip(store);
  expect(await store.isUntouched?.()).toBe(true);
  await (await openStore(place)).write(Buffer.from("{}"), STAMP);
  return store;
}
