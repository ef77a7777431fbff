import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SEED } from "./console.js";
import { randomExpressions } from "./generate.js";
import { compare } from "./oracle.js";

const TEMPLATES = {
  "list.tftpl": "items:\r\n%{ for item in items ~}\r\n  - ${item}\r\n%{ endfor ~}\r\n",
  "value.tftpl": "${a}",
  "marked.tftpl": "\uFEFFa",
  "countdown.tftpl": '${n}%{ for m in n > 0 ? [n - 1] : [] }${templatefile("countdown.tftpl", { n = m })}%{ endfor }',
};

test("chosen expressions give what tofu gives", { timeout: 120_000 }, () => {
  const lines = readFileSync(join(import.meta.dirname, "expressions.txt"), "utf8").split("\n");
  const expressions = lines
    .filter((line) => line && !line.startsWith("#"))
    .map((line) => line.replaceAll("¶", "\n").replaceAll("␍", "\r"));
  expect(compare(expressions, TEMPLATES).differences).toEqual([]);
});

// For a wider sweep, set TEST_SEED and RUNS.
test("generated expressions give what tofu gives", { timeout: 600_000 }, () => {
  const expressions = randomExpressions(SEED, Number(process.env.RUNS ?? 600));
  const { differences, errors } = compare(expressions);
  expect(differences).toEqual([]);
  expect(errors).toBeLessThan(expressions.length / 2);
});
