import { expect, test } from "vitest";
import { withQuickSpreads } from "../../scripts/spreads.js";

test("the build changes only the literals that start with a spread and go on", () => {
  const same = 'const { ...rest } = { a: "é😀 { ...a, b }", ...b }, c = { ...rest }, d = [...e, 1];';
  expect(withQuickSpreads(`${same} f({ ...a, b: { ...c, ...d } });`)).toBe(
    `${same} f({...null, ...a, b: {...null, ...c, ...d } });`,
  );
});
