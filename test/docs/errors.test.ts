import { expect, test } from "vitest";
import { codes, readPage } from "./pages.js";

const entries = [...readPage("docs/reference/errors.md").prose.matchAll(/^### `(.*)`\n([^]*?)(?=^#|(?![^]))/gm)];

test("every code has one entry, and every entry a code", () => {
  expect(entries.map(([, code]) => code).sort()).toEqual(codes.toSorted());
});

test("each entry says what happened, what is safe and what to do", () => {
  const whole = /^\n\w.+\n\n- \*\*Safe:\*\* .+\n- \*\*Do:\*\* .+\n+$/;
  expect(entries.filter(([, , body]) => !whole.test(body.replaceAll("`", ""))).map(([, code]) => code)).toEqual([]);
});
