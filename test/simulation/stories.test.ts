import { availableParallelism } from "node:os";
import { afterAll, test } from "vitest";
import { StoryPool } from "./bundled/pool.js";
import { checkStory, type Property } from "./stories/properties.js";
import { forEachSeed } from "./world/random.js";

const { SEED, SEEDS } = process.env;
/** `SEEDS` may ask for hours. */
const timeout = SEEDS ? 0 : 600_000;
/** Each thread compiles the engine for itself, so only a long run gains from many. */
const threads = Math.min(availableParallelism(), SEEDS ? Infinity : 4);

const pool = new StoryPool();
afterAll(() => pool.close());

const holds = (property: Property, count: number) =>
  forEachSeed(count, ({ seed }) => (SEED ? checkStory(property, seed) : pool.check(property, seed)), threads);

test("direct, saved and -all runs end alike, state equals the cloud, and no journal loses anything", { timeout }, () =>
  holds("routesAgree", 2000),
);

test("after a kill at any point, a further destroy finishes", { timeout }, () => holds("destroyFinishesAfterKill", 36));
