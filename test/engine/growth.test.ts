import { expect, test } from "vitest";
import { plan } from "../../src/api.js";
import { withCopiesMarked } from "../../src/secrets/secrets.js";
import { entryOf, objectValue, SENSITIVE, stringValue } from "../../src/values/value.js";
import { initialised } from "./in-process.js";

test.each([
  ["written counts", 5000, 'resource "terraform_data" "a" { count = 5000 }'],
  ["computed counts", 5000, 'resource "terraform_data" "a" { count = 50 * 100 }'],
  ["modules", 200_001, ""],
  ["single blocks", 20_000, Array.from({ length: 60 }, (_, i) => `resource "terraform_data" "a${i}" {}`).join("\n")],
])("%s that multiply past the limit get one refusal", async (_, count, child) => {
  const stack = await initialised({
    "main.tf": `module "m" {\nsource = "./m"\ncount = ${count}\n}`,
    "m/main.tf": child,
  });
  expect((await plan(stack)).diagnostics.map(({ code }) => code)).toEqual(["limit-exceeded"]);
});

test("a text is not searched once for each secret", () => {
  const texts = Array.from({ length: 50_000 }, (_, i) => [`k${i}`, stringValue(`secret-${i}-text`)] as const);
  const [marked] = withCopiesMarked([
    objectValue([
      ["secrets", { ...objectValue(texts), marks: SENSITIVE }],
      ["others", objectValue(texts.map(([key]) => [key, stringValue(`secret-${key}-text`)]))],
      ["copy", stringValue("a secret-49999-text inside")],
    ]),
  ]);
  expect([entryOf(marked, "copy")!.marks, entryOf(entryOf(marked, "others"), "k1")!.marks]).toEqual([SENSITIVE, 0]);
});
