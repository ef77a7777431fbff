import { execFileSync } from "node:child_process";
import { constants, generateKeyPairSync, publicEncrypt } from "node:crypto";
import { symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compareSync } from "bcryptjs";
import { expect, test } from "vitest";
import { externalFunction } from "../../src/lang/functions/external.js";
import { FunctionError, callFunction } from "../../src/lang/functions/function.js";
import { builtInFunction, functionNames } from "../../src/lang/functions/table.js";
import { withMarks } from "../../src/values/marks.js";
import { toPlain } from "../../src/values/plain.js";
import { DYNAMIC, STRING } from "../../src/values/types.js";
import {
  EPHEMERAL,
  SENSITIVE,
  nullValue,
  objectValue,
  stringValue,
  tupleValue,
  unknownValue,
} from "../../src/values/value.js";
import { directoryWith } from "../lang/console.js";
import { engineEnv, terraform, tofu } from "../support/tools.js";
import { calls, literal, run } from "./oracle.js";

const CONTEXT = { dir: tmpdir(), env: {}, phase: "apply" } as const;
const plain = (text: string, context = {}) => toPlain(run(text, context).value);

test.each([
  ["OpenTofu", tofu],
  ["Terraform", terraform],
])("every function of %s exists", (_name, engine) => {
  const listing = execFileSync(engine, ["metadata", "functions", "-json"], {
    env: engineEnv(tmpdir()),
    encoding: "utf8",
  });
  const names = Object.keys(JSON.parse(listing).function_signatures);
  expect(names.length).toBeGreaterThan(100);
  expect(names.filter((name) => run(`${name}()`).error.includes("unknown function"))).toEqual([]);
});

test.each(["timestamp()", "uuid()", 'bcrypt("a", 4)'])("%s is unknown until apply", (text) => {
  expect(["validate", "plan", "apply"].map((phase) => run(text, { phase }).value.kind)).toEqual([
    "unknown",
    "unknown",
    "string",
  ]);
});

test("only an impure function is replayed", () => {
  expect(plain("upper(uuid())", { replay: () => stringValue("again") })).toBe("AGAIN");
});

test("plantimestamp is the plan's time, to the second", () => {
  expect(plain("plantimestamp()", { phase: "plan", planTimestamp: "2024-01-02T03:04:05.678Z" })).toBe(
    "2024-01-02T03:04:05Z",
  );
});

test("bcrypt makes a hash of the form that Go makes", () => {
  const hash = plain('bcrypt("é", 5)');
  expect(hash).toMatch(/^\$2a\$05\$/);
  expect(compareSync("é", hash)).toBe(true);
});

test("rsadecrypt reads a key in OpenSSH's form", () => {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  const jwk = privateKey.export({ format: "jwk" });
  const word = (number: number) => Buffer.from(number.toString(16).padStart(8, "0"), "hex");
  const field = (data: string | Buffer) => Buffer.concat([word(data.length), Buffer.from(data)]);
  const integers = (...names: string[]) =>
    names.map((name) => field(Buffer.concat([Buffer.of(0), Buffer.from(jwk[name], "base64url")])));
  const body = Buffer.concat([
    ...[Buffer.from("openssh-key-v1\0"), field("none"), field("none"), field(""), word(1)],
    field(Buffer.concat([field("ssh-rsa"), ...integers("e", "n")])),
    field(Buffer.concat([word(7), word(7), field("ssh-rsa"), ...integers("n", "e", "d", "qi", "p", "q"), field("")])),
  ]);
  const pem = `-----BEGIN OPENSSH PRIVATE KEY-----\n${body.toString("base64")}\n-----END OPENSSH PRIVATE KEY-----\n`;
  const sealed = publicEncrypt({ key: publicKey, padding: constants.RSA_PKCS1_PADDING }, Buffer.from("opened"));
  expect(plain(`rsadecrypt("${sealed.toString("base64")}", ${literal(pem)})`)).toBe("opened");
});

const SECRETS = [
  ...['"hush"', '"/(hush/"', '"%hush"', '"hush: [\\n@hush"', '"hush,hush"', "987654"],
  ...["{ hush = [[]], b = 1 }", '{ hush = "x" }', '["hush", {}]', '[{ hush = [1], z = "x" }, tomap({})]'],
];

test.each([
  ["a sensitive argument", (secret: string) => `sensitive(${secret})`, (call: string) => call],
  ["an argument with a sensitive part", (secret: string) => `[sensitive(${secret})]`, (call: string) => call],
  [
    "an element of a sensitive list",
    (secret: string) => secret,
    (call: string) => `[for _ in sensitive([0]) : ${call}]`,
  ],
])("no error quotes %s", (_name, argument, place) => {
  const pool = [...SECRETS.map(argument), '"10.0.0.0/24"', '"2024-01-01T00:00:00Z"', "tomap({})"];
  const errors = functionNames().flatMap((name) => {
    const { parameters, variadic, impure } = builtInFunction(name)!;
    const count = impure ? 0 : Math.min(parameters.length + (variadic ? 2 : 0), 3);
    // A third argument takes only a few forms, to keep the number of calls down.
    const choices = [pool, pool, pool.slice(5, 8)].slice(0, count);
    return calls(name, ...choices).map((text) => run(place(text)).error);
  });
  expect(errors.filter(Boolean).length).toBeGreaterThan(1000);
  expect(errors.filter((error) => /hush|987654/.test(error))).toEqual([]);
});

test("ephemeralasnull clears only what is ephemeral", () => {
  const value = objectValue([
    ["a", withMarks(stringValue("x"), EPHEMERAL | SENSITIVE)],
    ["b", stringValue("y")],
  ]);
  const expected = objectValue([
    ["a", withMarks(nullValue(STRING), SENSITIVE)],
    ["b", stringValue("y")],
  ]);
  expect(callFunction(builtInFunction("ephemeralasnull")!, [value], CONTEXT)).toEqual(expected);
});

test("a provider's function sees neither marks nor unknowns, and its errors keep secrets", () => {
  const parameters = [{ name: "value", type: DYNAMIC }];
  const marksSeen = externalFunction({ parameters, returns: STRING }, ([value]) => stringValue(String(value.marks)));
  const failing = externalFunction({ parameters, returns: STRING }, ([value]) => {
    throw new FunctionError(`bad ${toPlain(value)}`);
  });
  const secret = withMarks(stringValue("hush"), SENSITIVE);
  expect(callFunction(marksSeen, [secret], CONTEXT)).toEqual(withMarks(stringValue("0"), SENSITIVE));
  expect(callFunction(marksSeen, [tupleValue([unknownValue()])], CONTEXT)).toEqual(unknownValue(STRING));
  expect(() => callFunction(failing, [stringValue("open")], CONTEXT)).toThrow("bad open");
  expect(() => callFunction(failing, [secret], CONTEXT)).toThrow("not shown");
});

test("fileset follows links to folders, but not round a loop", () => {
  const dir = join(directoryWith({ "[glob]/real/a": "" }), "[glob]");
  symlinkSync("real", join(dir, "link"));
  symlinkSync("..", join(dir, "real", "up"));
  expect(plain('fileset(".", "**")', { dir })).toEqual(["link/a", "real/a"]);
});

test("fileset refuses a broken link that a wildcard matches", () => {
  const dir = directoryWith({ "a.txt": "" });
  symlinkSync("nowhere", join(dir, "broken"));
  expect(run('fileset(".", "*")', { dir }).error).toContain('broken" matches, but is a link that leads nowhere');
  expect(plain('fileset(".", "{broken,**/*.txt}")', { dir })).toEqual(["a.txt"]);
});

test("csvdecode takes fifty thousand columns", () => {
  const header = Array.from({ length: 50_000 }, (_, at) => `c${at}`).join();
  expect(run(`csvdecode("${header}")`).value.type.element.attributes.size).toBe(50_000);
});

const aliasesOfAliases = Array.from({ length: 30 }, (_, at) => `- &a${at + 1} [*a${at}, *a${at}]\n`).join("");

test.each([
  [`jsondecode("${"[".repeat(50_000)}")`, "nested"],
  [`yamldecode("${"[".repeat(600)}${"]".repeat(600)}")`, "nested"],
  [`yamldecode("${"[".repeat(20_000)}")`, "not valid"],
  [`yamldecode(${literal(`- &a0 x\n${aliasesOfAliases}`)})`, "aliases expand"],
  ["setproduct(range(1000), range(1000), range(1000))", "more than"],
  ['indent(1e12, "a\\nb")', "at most"],
  [`indent(1e6, "${"\\n".repeat(600)}")`, "too long"],
  [`parseint("${"7".repeat(10_001)}", 10)`, "at most 10000 digits"],
  ['[for a in [indent(1e6, "\\n")] : "%{ for _ in range(101) }${a}%{ endfor }"]', "Text is too long"],
  ['format("%99999999999s", "a")', "at most"],
  ['format("%f", 1e99999999)', "too many digits"],
  [`fileset(".", "${"{a,b}".repeat(40)}")`, "too many alternatives"],
])("oversized input %# is refused", (text, reason) => {
  expect(run(text).error).toContain(reason);
});

test("concat takes a hundred thousand arguments", () => {
  expect(plain("length(concat([for pair in setproduct(range(100), range(1000)) : pair]...))")).toBe(200_000);
});
