// Deletes that take one to four seconds, in chains of one to six: a few long chains among many short ones.
import assert from "node:assert/strict";

/** How many chains there are of each shape. A shape lists the seconds that each delete takes. */
const SHAPES = [
  [40, [3]],
  [20, [4]],
  [20, [1, 3]],
  [12, [2, 1, 3]],
  [6, [3, 1, 2, 2]],
  [2, [2, 1, 3, 2, 1, 3]],
];
const chains = SHAPES.flatMap(([count, shape]) => Array(count).fill(shape));
const longestChain = Math.max(...chains.map((chain) => chain.reduce((a, b) => a + b)));

const link = (chain, position, seconds) => `
resource "time_sleep" "chain_${chain}_${position}" {
  destroy_duration = "${seconds}s"
  depends_on       = [${position > 0 ? `time_sleep.chain_${chain}_${position - 1}` : ""}]
}
`;

export default {
  size: chains.flat().length,
  longestChain,
  prepare(t) {
    t.write(
      "main.tf",
      chains.flatMap((chain, c) => chain.map((seconds, position) => link(c, position, seconds))).join(""),
    );
    return {
      check: ({ seconds }) =>
        assert.ok(
          seconds >= longestChain,
          "it ended sooner than the longest chain allows, so order was broken or deletes were skipped",
        ),
    };
  },
};
