// OpenTofu's external key providers and methods. Such a program prints a line that names its protocol, reads one
// JSON value, and prints another. Neither its arguments nor what it prints are ever shown, since both may hold a key.
import { constants } from "node:buffer";
import { spawnSync } from "node:child_process";
import { codeOf, fail } from "../base/diagnostic.js";
import { fieldOf, parseJson, textField } from "../config/json.js";
import type { FunctionContext } from "../lang/functions/function.js";

export const PROGRAM_LIMIT_MS = 60_000;

/** A Ctrl-C at the terminal must not end the program, since the state has yet to be saved. */
const OWN_GROUP = { detached: process.platform !== "win32" };

const METHOD_MAGIC = "OpenTofu-External-Encryption-Method";

/** Undefined when the program speaks another protocol. */
export function answerIn(stdout: string, magic: string): unknown {
  const [header, answer] = stdout.split(/\n(.*)/s).map((text) => parseJson(text));
  return fieldOf(header, "magic") === magic && fieldOf(header, "version") === 1 ? answer : undefined;
}

export type Transform = (payload: Buffer, key: Buffer | undefined) => Buffer;

/** One direction of an external method. It blocks, since the journal seals each record before it goes on. */
export function externalTransform(
  setting: string,
  [program = "", ...args]: readonly string[],
  { dir, env }: Pick<FunctionContext, "dir" | "env">,
): Transform {
  const failed = (why: string): never =>
    fail("key-unavailable", "The external encryption method failed", `The program of ${setting} ${why}.`);
  return (payload, key) => {
    const input = JSON.stringify({ key: key?.toString("base64"), payload: payload.toString("base64") });
    const options = { cwd: dir, env, input, timeout: PROGRAM_LIMIT_MS, maxBuffer: constants.MAX_STRING_LENGTH };
    const { status, signal, error, stdout } = spawnSync(program, args, { ...options, ...OWN_GROUP });
    if (status !== 0) failed(`failed (${codeOf(error) ?? signal ?? status})`);
    const answer = textField(answerIn(stdout.toString(), METHOD_MAGIC), "payload");
    return answer ? Buffer.from(answer, "base64") : failed("does not speak version 1 of the protocol");
  };
}
