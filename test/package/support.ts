import { execFile } from "node:child_process";
import { promisify } from "node:util";

export const INSTALL_MS = 600_000;

/** Without what `npm test` says about this checkout. */
const userEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(config_local_prefix|package|lifecycle)|NODE_ENV)/.test(name)),
);

export async function runWhole(cwd, program, args, env = userEnv) {
  try {
    return await promisify(execFile)(program, args, { cwd, env });
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

export const run = async (cwd, program, args, env?) => (await runWhole(cwd, program, args, env)).stdout;
