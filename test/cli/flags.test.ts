import fc from "fast-check";
import { expect, test } from "vitest";
import { quoteWord } from "../../src/base/wording.js";
import { booleanFlag, durationFlag, parseArguments, textFlag } from "../../src/cli/flags.js";
import { splitWords } from "../../src/cli/output/shell-words.js";

const on = booleanFlag("on", "");
const name = textFlag("name", "TEXT", "");

test.each([
  [["-on"], true, [], []],
  [["--on=false"], false, [], []],
  [["-on=0", "-on"], true, [], []],
  [["-on", "false"], true, [], ["false"]],
  [["-name", "a=b", "--name=c=d", "-name="], undefined, ["a=b", "c=d", ""], []],
  [["-name", "-on"], undefined, ["-on"], []],
  [["--", "-on"], undefined, [], ["-on"]],
  [["address", "-id-with-dash", "-on"], true, [], ["address", "-id-with-dash"]],
  [["-"], undefined, [], ["-"]],
])("%j", (words, isOn, names, expected) => {
  const { flags, operands } = parseArguments(words, [on, name]);
  expect([flags.get(on), flags.all(name), operands]).toEqual([isOn, names, expected]);
});

test.each([
  ["0", 0],
  ["20s", 20_000],
  ["1h30m", 5_400_000],
  ["1.5m", 90_000],
  ["250ms", 250],
  ["20", undefined],
  ["", undefined],
  ["-5s", undefined],
  ["5s ", undefined],
  ["1d", undefined],
])("the duration %j", (text, ms) => expect(durationFlag("for", "").parse(text)).toBe(ms));

test.each([
  ["", []],
  ["  -a   -b ", ["-a", "-b"]],
  [`-var 'a=b c' -var="d=\\"e\\" $f"`, ["-var", "a=b c", '-var=d="e" $f']],
  ["a\\ b ''", ["a b", ""]],
  ["'open", undefined],
  ["end\\", undefined],
])("the words of %j", (text, words) => expect(splitWords(text)).toEqual(words));

test("quoted words split back into themselves", () => {
  const roundTrip = (words: string[]) => expect(splitWords(words.map(quoteWord).join(" "))).toEqual(words);
  fc.assert(
    fc.property(fc.array(fc.string()), (words) => void roundTrip(words)),
    { seed: 1 },
  );
});
