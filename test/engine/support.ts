import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { scratchStacks } from "../cli/support.js";

export const APPLY = ["apply", "-auto-approve"];
export const DESTROY = ["destroy", "-auto-approve"];

/** A resource whose object is the file world/NAME. */
export const file = (name: string, content = '"x"', more = "") =>
  `resource "local_file" "${name}" {\n  filename = "world/${name}"\n  content = ${content}\n${more}\n}\n`;

export function worlds() {
  const makeStack = scratchStacks();
  return (files: Record<string, string>) => {
    const stack = makeStack(files);
    const read = (name: string) => readFileSync(join(stack.dir, name), "utf8");
    return {
      ...stack,
      read,
      /** Runs rewild, which must exit with `code`. */
      expect(code: number, args: string[], options?: Parameters<typeof stack.rewild>[1]) {
        const result = stack.rewild(args, options);
        expect(result.code, result.out + result.err).toBe(code);
        return result;
      },
      alive: (folder = "world") =>
        existsSync(join(stack.dir, folder)) ? readdirSync(join(stack.dir, folder)).sort() : [],
      inState: (name = "terraform.tfstate") =>
        JSON.parse(read(name)).resources.flatMap((resource) => (resource.mode === "managed" ? resource.name : [])),
    };
  };
}

export function build(stack: ReturnType<ReturnType<typeof worlds>>, ...flags: string[]) {
  stack.expect(0, ["init"]);
  stack.expect(0, [...APPLY, ...flags]);
  return stack;
}
