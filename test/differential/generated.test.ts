// Generated stacks, edited at random, must give the same plans and states in both engines.
// DIFFERENTIAL_SEEDS=50 makes a wider sweep, and prints its counts.
import { afterAll, expect, test } from "vitest";
import { RandomStack } from "./generator.js";
import { Twins } from "./twins.js";

const wide = process.env.DIFFERENTIAL_SEEDS;
const ROUNDS = 5;
const EDITS = 5;
const PARTS = 12;
const counts = { applied: 0, cycle: 0, failed: 0 };

afterAll(() => void (wide && console.log(`# ${JSON.stringify(counts)}`)));

test.each(Array.from({ length: Number(wide ?? 2) }, (_, at) => at + 1))(
  "seed %i",
  (seed) => {
    const stack = new RandomStack(String(seed), PARTS);
    const twins = new Twins();
    try {
      for (let round = 0; round < ROUNDS; round++) {
        twins.label = `round ${round}`;
        for (const [name, text] of Object.entries(stack.files())) twins.write(name, text);
        twins.init();
        counts[twins.apply([])]++;
        for (let edit = 0; edit < EDITS; edit++) stack.edit();
      }
      expect(twins.found.join("\n")).toBe("");
    } finally {
      twins.close();
    }
  },
  600_000,
);
