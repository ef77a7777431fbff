// What was taken out of state on purpose. It is kept with the state, so that `leaks` knows it on any machine.
import { createHash } from "node:crypto";
import { objectKey } from "../addresses/instance.js";
import { livesOnlyInState } from "../clouds/rules/knowledge.js";
import { setEntries, type Section, type SectionEdit } from "../state/sections.js";
import type { State, StoredObject } from "../state/state.js";
import { identityOf } from "./forgotten.js";

const RELEASED: Section<true> = { name: "released", read: (data) => data === true || undefined };

/** Some ids repeat, so the address counts too. An id may hold a secret, so only a digest is kept. */
function digestOf(object: StoredObject): string {
  return createHash("sha256")
    .update(`${objectKey(object.address)} ${identityOf(object)}`)
    .digest("hex")
    .slice(0, 24);
}

export function markReleased(objects: readonly StoredObject[], released: boolean): SectionEdit {
  const live = objects.filter(
    ({ address, provider }) => address.mode === "managed" && !livesOnlyInState(provider.source),
  );
  return setEntries(
    RELEASED,
    live.map((object) => [digestOf(object), released || undefined]),
  );
}

export function wasReleased({ sections }: State, object: StoredObject): boolean {
  return sections.get(RELEASED.name)?.has(digestOf(object)) === true;
}
