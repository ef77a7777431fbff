import { loadBackend } from "../backends/registry.js";
import { systemClock, type Clock } from "../base/clock.js";
import { slowHash, type SlowHash } from "../clients/scope/record.js";
import { openCatalog } from "../install/catalog.js";
import { systemDisk, type Disk } from "../state/disk.js";

/** All that the engine takes from outside, beside the configuration's files. Keys and lock ids never come from `random`. */
export type Host = Readonly<{
  clock: Clock;
  random: () => number;
  /** Makes the digest of a secret. It is slow on purpose, which a simulation cannot afford. */
  slowHash: SlowHash;
  disk: Disk;
  openCatalog: typeof openCatalog;
  loadBackend: typeof loadBackend;
}>;

export const systemHost: Host = {
  clock: systemClock,
  random: Math.random,
  slowHash,
  disk: systemDisk,
  openCatalog,
  loadBackend,
};
