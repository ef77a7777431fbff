import fc from "fast-check";
import { expect, test } from "vitest";
import { builtInFunction, functionNames } from "../../src/lang/functions/table.js";
import { SEED } from "../lang/console.js";
import { terraform } from "../support/tools.js";
import { calls, differences, literal } from "./oracle.js";

const sample = <T>(arbitrary: fc.Arbitrary<T>, numRuns: number) => fc.sample(arbitrary, { seed: SEED, numRuns });
const split = (text: string) => text.trim().split(/\s*[;\n]\s*/);

const STRINGS = split(
  `""; "a"; "b"; "1"; "%s"; "a,b"; "true"; var.string; "id-\${var.string}"; sensitive("a"); sensitive(var.string); tostring(null)`,
);
const NUMBERS = split(`0; 1; 2; -1; 3; 1.5; -2.5; "2"; var.number; sensitive(1); var.any`);
const SEQUENCES = split(`
  []; ["a"]; ["b", "a", "b"]; [1, 2, 3]; ["a", 1, true]; [null]; ["a", null]; [[1], [2, [3]]]; [true, false]; [{ a = 1 }, { a = "x" }]
  tolist([]); tolist(["a", "b"]); tolist([1, 2]); toset([]); toset(["b", "a"]); toset([2, 10]); compact([""]); [toset(["a"]), tolist(["b"])]
  var.list; var.set; var.tuple; ["a", var.string]; [var.any]; toset(["a", var.string]); [var.list]; [var.bool, true]; tolist(null)
  sensitive(["a"]); [sensitive("a"), "b"]; [sensitive(["a"])]; sensitive(var.list); sensitive(toset(["a"])); tolist([sensitive("a")])`);
const MAPPINGS = split(`
  {}; { a = 1 }; { a = "x", b = [1] }; { a = null }; { a = ["x"], b = ["x", "y"] }; tomap({}); tomap({ a = "x" }); tomap({ b = 2 }); tomap(null)
  var.map; var.object; { a = var.string }; sensitive({ a = 1 }); { a = sensitive(1), b = 2 }; sensitive(var.map); (true ? null : { a = 1 })`);
const OTHERS = ["null", "true", "var.any", "var.bool", "sensitive(null)", "sensitive(var.any)"];
const ANYTHING = [...STRINGS, ...NUMBERS, ...SEQUENCES, ...MAPPINGS, ...OTHERS];

test("every function agrees with OpenTofu on null, unknown, sensitive and ill-typed arguments", () => {
  const unrepeatable = ["bcrypt", "uuid", "timestamp", "plantimestamp"];
  const expressions = functionNames()
    .filter((name) => !unrepeatable.includes(name))
    .flatMap((name) => {
      const { parameters, variadic } = builtInFunction(name)!;
      const pools = { string: STRINGS, number: NUMBERS, map: MAPPINGS };
      const takesMaps = ["merge", "lookup", "keys", "values"].includes(name);
      const argument = ({ type }) =>
        fc.oneof(
          { weight: 3, arbitrary: fc.constantFrom(...(pools[type.kind] ?? (takesMaps ? MAPPINGS : SEQUENCES))) },
          fc.constantFrom(...ANYTHING),
        );
      const rest = variadic ? fc.array(argument(variadic), { maxLength: 3 }) : fc.constant([]);
      const isSimple = !variadic && parameters.every(({ type }) => type.kind === "string");
      return sample(fc.tuple(fc.tuple(...parameters.map(argument)), rest), isSimple ? 25 : 110).map(
        (args) => `${name}(${args.flat().join(", ")})`,
      );
    });
  // OpenTofu crashes on these two.
  const crashes = /^(a..true\(toset\(\["a", var|merge\((\(true [^)]*\)(, )?)+\)$)/;
  expect(differences([...new Set(expressions)].filter((text) => !crashes.test(text)))).toEqual([]);
});

const number = fc.oneof(
  fc.integer({ min: -20, max: 20 }).map(String),
  fc.tuple(fc.integer({ min: -999, max: 999 }), fc.nat(9999)).map(([whole, fraction]) => `${whole}.${fraction}`),
  fc.tuple(fc.nat(99999), fc.integer({ min: -200, max: 200 })).map(([digits, power]) => `${digits}e${power}`),
  fc.bigInt({ min: -(2n ** 70n), max: 2n ** 70n }).map(String),
  fc.constantFrom(
    'length("abc")',
    "length([1])",
    'parseint("7", 10)',
    "pow(2, 0.5)",
    "pow(3, 2)",
    "(1 / 0)",
    "-0",
    "9007199254740991",
    "range(3)[2]",
  ),
);

test("arithmetic agrees with OpenTofu to the last digit", () => {
  const operator = fc.constantFrom("+", "-", "*", "/", "%");
  const operation = fc.tuple(number, operator, number).map((parts) => `(${parts.join(" ")})`);
  const small = fc.tuple(fc.nat(200), fc.nat(99)).map((parts) => parts.join("."));
  const expressions = fc.oneof(
    operation,
    fc.tuple(operation, fc.oneof(operator, fc.constantFrom("==", "<", ">=")), number).map((parts) => parts.join(" ")),
    fc
      .tuple(fc.constantFrom("ceil", "floor", "abs", "signum", "tostring", "jsonencode"), operation)
      .map(([name, value]) => name + value),
    fc.tuple(fc.constantFrom("min", "max", "log"), number, number).map(([name, a, b]) => `${name}(${a}, ${b})`),
    fc.tuple(small, fc.integer({ min: -40, max: 40 })).map(([a, b]) => `pow(${a}, ${b})`),
    fc.tuple(small, small).map(([a, b]) => `pow(${a}, ${b})`),
  );
  expect(differences(sample(expressions, 1500))).toEqual([]);
});

test("format agrees with OpenTofu on every verb and flag", () => {
  const verb = fc.tuple(
    fc.subarray([..."0#-+ "]),
    fc.constantFrom("", "3", "12"),
    fc.constantFrom("", "", ".", ".0", ".2", ".9"),
    fc.constantFrom(..."vtbdoxXeEfgGsq"),
  );
  const operand = fc.oneof(
    { weight: 4, arbitrary: number },
    fc.constantFrom('"é👍🏽x"', "true", "null", "[1]", "0", "0.5", "0.006", "999.999", "1000000"),
  );
  const expressions = fc.tuple(verb, operand).map(([parts, value]) => `format("%${parts.flat().join("")}|", ${value})`);
  expect(differences(sample(expressions, 1500))).toEqual([]);
});

test("conversion, unification and set order agree with OpenTofu", () => {
  const { value } = fc.letrec<{ value: string }>((tie) => {
    const items = fc.array(tie("value"), { maxLength: 3 }).map((parts) => `[${parts.join(", ")}]`);
    const members = fc.dictionary(fc.constantFrom("a", "b"), tie("value")).map(
      (parts) =>
        `{${Object.entries(parts)
          .map((pair) => pair.join(" = "))
          .join(", ")}}`,
    );
    const leaf = fc.constantFrom(
      '"a"',
      '"a b"',
      '"1"',
      "1",
      "10",
      "2",
      "true",
      "null",
      "var.string",
      "var.any",
      "var.list",
      "tostring(null)",
      'sensitive("s")',
      'tolist(["a"])',
      "toset([1])",
      "tomap({ a = 1 })",
    );
    return { value: fc.oneof({ maxDepth: 2 }, leaf, items, members) };
  });
  const expressions = sample(fc.tuple(value, value), 400).flatMap(([a, b]) => [
    `tolist([${a}, ${b}])`,
    `toset([${a}, ${b}])`,
    `tomap({ x = ${a}, y = ${b} })`,
    `true ? ${a} : ${b}`,
    `${a} == ${b}`,
  ]);
  const member = fc.tuple(
    fc.constantFrom('""', '"a"', '"a b"', '"a\\n"', '"é"', '"\\u00a0"', '"😀"', '"\\uff5e"', "tostring(null)"),
    number,
  );
  const sets = fc
    .array(member, { minLength: 2, maxLength: 5 })
    .map((rows) => `toset([${rows.map(([a, b]) => `{ a = ${a}, b = ${b} }`).join(", ")}])`);
  expect(differences([...expressions, ...sample(sets, 100)])).toEqual([]);
});

test("YAML is written and read back as OpenTofu does it", () => {
  const unit = fc.constantFrom(
    "word",
    "some longer words of text",
    " ",
    "  ",
    "\n",
    "\n",
    "é",
    '"',
    "#",
    ":",
    "\t",
    "😀",
    "\u2028",
    "\\",
  );
  const text = fc
    .oneof(
      fc.string({ unit, maxLength: 4 }),
      fc.string({ unit, minLength: 10, maxLength: 30 }).map((long) => long.replace(/\n/g, " ")),
    )
    .map(literal);
  const { value } = fc.letrec<{ value: string }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(text, text, fc.constantFrom("null", "1.5", "true")),
      fc.array(tie("value"), { maxLength: 3 }).map((items) => `[${items.join(", ")}]`),
      fc
        .array(fc.tuple(text, tie("value")), { maxLength: 3 })
        .map((pairs) => `{${pairs.map((pair) => pair.join(" = ")).join(", ")}}`),
    ),
  }));
  const values = sample(value, 300);
  const readBack = values
    .filter((source) => !source.includes("\u2028"))
    .map((source) => `jsonencode(yamldecode(yamlencode(${source})))`);
  expect(differences([...calls("yamlencode", values), ...readBack])).toEqual([]);
});

test("base64gzip gives OpenTofu's bytes, across blocks and windows", () => {
  let state = SEED;
  const random = (below: number) =>
    Math.floor(((state = (Math.imul(state, 1103515245) + 12345) >>> 0) / 2 ** 32) * below);
  const words = Array.from({ length: 3000 }, () => random(36 ** (1 + random(6))).toString(36));
  const kinds = [
    () => "a",
    () => "ab"[random(2)],
    () => `${words[random(1 + random(3000))]} `,
    () => String.fromCharCode(random(128)),
    () =>
      String.fromCodePoint(
        [random(128), 0x400 + random(0x80), 0x4e00 + random(0x5000), 0x20000 + random(0xa000)][random(4)],
      ),
    () => String.fromCharCode(48 + Math.clz32(random(2 ** 32))),
  ];
  const files = {};
  for (const next of kinds) {
    for (const size of [1, 3, 4, 5, 20, 60, 259, 700, 5000, 16384, 33000, 65274, 65536, 65537, 170000]) {
      let text = "";
      while (text.length < size) text += next();
      files[`${Object.keys(files).length}.txt`] = text;
    }
  }
  expect(
    differences(
      Object.keys(files).map((name) => `sha1(base64gzip(file("${name}")))`),
      files,
    ),
  ).toEqual([]);
});

test("conversion to type constraints agrees with Terraform", () => {
  const types = split(`
    string; number; bool; list(string); list(any); set(number); set(any); map(string); map(any); map(list(any)); list(set(string)); list(list(any))
    tuple([any]); tuple([string, string]); object({ a = any }); object({ a = optional(string), c = optional(set(string)) })
    list(object({ a = optional(any), b = optional(bool) })); set(object({ a = string })); map(object({ a = optional(number) }))`);
  const values = [
    ...ANYTHING,
    "[{}, { a = 1 }]",
    '{ x = { a = "2" }, y = {} }',
    '{ x = [1], y = ["a"] }',
    "[[], [1]]",
    "[null, { a = [] }]",
  ];
  expect(
    differences(
      calls(
        "convert",
        values.filter((value) => !value.includes("var.")),
        types,
      ),
      {},
      terraform,
    ),
  ).toEqual([]);
});
