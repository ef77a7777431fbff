import { expect, test } from "vitest";
import { Redactor } from "../../src/secrets/redactor.js";

const base64 = (text: string) => Buffer.from(text).toString("base64");

test.each([
  [["p@ss word"], "bad p@ss word, p%40ss+word, p%40ss%20word", "bad #, #, #"],
  [["abc"], "abc, but not abcdef", "#, but not abcdef"],
  [["abcdefg", "efghijk"], "<abcdefghijk>", "<#>"],
  [["first line of key\nsecond line of key"], "near second line of key", "near #"],
  [["hunter22"], base64("hunter22"), "#"],
  [["hunter22"], base64("me:hunter22\n"), "bWU6#IK"],
  [["hunter22"], base64("you:hunter22"), "eW91Om#"],
  [["hunter22"], base64("user:hunter22"), "dXNlcjp#g=="],
])("%j is taken out of %j", (secrets, text, expected) => {
  const redactor = new Redactor();
  for (const secret of secrets) redactor.add(secret);
  expect(redactor.text(text)).toBe(expected.replaceAll("#", "(sensitive value)"));
});
