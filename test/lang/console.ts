// Asks a stock engine's console many questions at once, and spells rewild's answers as the console does.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { formatValue } from "../../src/values/literal.js";
import type { Type } from "../../src/values/types.js";
import { objectValue, type Value } from "../../src/values/value.js";
import { engineEnv, tofu } from "../support/tools.js";

/** Set TEST_SEED for other generated cases. */
export const SEED = Number(process.env.TEST_SEED ?? 1);

/** A folder that lasts as long as the test. */
export function directoryWith(files: Record<string, string | Buffer> = {}): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "rewild-lang-")));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

/** The entries of a printed object whose keys are `case0`, `case1` and so on. */
function entries(printed: string): Map<number, string> {
  const [, ...parts] = printed.replace(/\n\}\)?\s*$/, "").split(/\n +"?case(\d+)"?(?: =|:) /);
  return new Map(parts.flatMap((part, at) => (at % 2 ? [] : [[Number(part), parts[at + 1]] as const])));
}

/** The answers are by position in `sources`, where a gap asks nothing. */
export function consoleIn(dir: string, engine = tofu) {
  const ask = (input: string, sources: readonly (string | undefined)[]) => {
    const cases = sources.map((source, at) => (source ? `case${at} = ${source}\n` : ""));
    writeFileSync(join(dir, "cases.tf"), `locals {\ncases = {\n${cases.join("")}}\n}\n`);
    const options = { cwd: dir, env: engineEnv(dir), input, maxBuffer: 2 ** 28, stdio: "pipe" } as const;
    return entries(execFileSync(engine, ["console", "-no-color"], options).toString());
  };
  return {
    values: (sources: readonly (string | undefined)[]) => ask("local.cases", sources),
    types: (sources: readonly (string | undefined)[]) =>
      new Map([...ask("type(local.cases)", sources)].map(([at, type]) => [at, type.replace(/\s|,(?=\s*($|\)))/g, "")])),
  };
}

export const valueText = (value: Value) => entries(formatValue(objectValue([["case0", value]]))).get(0);

export function typeText(type: Type): string {
  if ("element" in type) return `${type.kind}(${typeText(type.element)})`;
  if (type.kind === "tuple") return `tuple([${type.elements.map((element) => `${typeText(element)},`).join("")}])`;
  if (type.kind !== "object") return type.kind;
  const attributes = [...type.attributes].map(([name, part]) => `${name.replace(/\s/g, "")}:${typeText(part)},`);
  return `object({${attributes.join("")}})`;
}
