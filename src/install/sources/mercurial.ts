import { dirname } from "node:path";
import { fail } from "../../base/diagnostic.js";
import type { InstallOptions } from "../installation.js";
import { runProgram } from "./program.js";

/** The query takes `rev`. */
export async function cloneMercurial(address: string, target: string, options: InstallOptions): Promise<void> {
  const [url = "", query = ""] = address.split(/\?(.*)/s);
  if (!/^(?:https?|ssh|file):\/\/[^-]/.test(url) || !URL.canParse(url) || /\p{Cc}|%00/u.test(address))
    fail("install-failed", "Mercurial failed", "A repository's address is a URL, such as https://example.com/infra.");
  const revision = new URLSearchParams(query).get("rev");
  const args = ["clone", "--noninteractive", ...(revision ? [`--updaterev=${revision}`] : []), "--", url, target];
  await runProgram("hg", args, "Mercurial failed", { ...options, dir: dirname(target) });
}
