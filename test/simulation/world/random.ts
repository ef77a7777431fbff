/** Mulberry32. */
export function seeded(seed: number) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), seed | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export class Random {
  readonly next: () => number;

  constructor(readonly seed: number) {
    this.next = seeded(seed);
  }

  /** From 0 to `limit - 1`. */
  below = (limit: number) => Math.floor(this.next() * limit);
  chance = (share: number) => this.next() < share;
  pick = <T>(items: readonly T[]): T => items[this.below(items.length)]!;
  some = <T>(items: readonly T[], share: number): T[] => items.filter(() => this.chance(share));
}

/** Runs a property for the seeds from 1 to `count`. `SEED=7` runs that one, and `SEEDS=5000` as many. */
export async function forEachSeed(count: number, property: (random: Random) => Promise<void>, atOnce = 1) {
  const { SEED, SEEDS } = process.env;
  const seeds = SEED ? [Number(SEED)] : Array.from({ length: Number(SEEDS ?? count) }, (_, index) => index + 1);
  const failures: { seed: number; error: Error }[] = [];
  const waiting = seeds.values();
  async function takeSeeds() {
    for (const seed of waiting) {
      await property(new Random(seed)).catch((error) => failures.push({ seed, error }));
      if (failures.length >= 20) break;
    }
  }
  await Promise.all(Array.from({ length: atOnce }, takeSeeds));
  if (failures.length === 0) return;
  failures.sort((a, b) => a.seed - b.seed);
  const { seed, error } = failures[0]!;
  error.message = `SEED=${seed} (failed: ${failures.map((one) => one.seed).join(", ")}): ${error.message}`;
  throw error;
}
