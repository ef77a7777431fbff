import type { Cipher } from "../state/cipher.js";
import { decodeState } from "../state/format.js";
import type { State } from "../state/state.js";
import type { StateStore } from "./backend.js";

/** A state as a store held it: `stored` is its bytes, and `plain` the same after decryption. */
export type Snapshot = Readonly<{ state: State; stored: Buffer; plain: Buffer; outdated: boolean }>;

export async function openSnapshot(stored: Buffer, cipher: Cipher, name: string): Promise<Snapshot> {
  const { plain, outdated } = await cipher.open(stored, name);
  return { state: decodeState(plain, name), stored, plain, outdated };
}

export async function readSnapshot(store: StateStore, cipher: Cipher): Promise<Snapshot | undefined> {
  const stored = await store.read();
  return stored?.length ? openSnapshot(stored, cipher, store.location) : undefined;
}
