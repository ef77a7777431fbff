import { existsSync } from "node:fs";
import { join } from "node:path";
import { OPENTOFU_REGISTRY, TERRAFORM_REGISTRY } from "../../addresses/provider.js";
import { readIfPresent } from "../files.js";
import { manifestPath } from "./manifest.js";

export const LOCK_FILE = ".terraform.lock.hcl";

/** The public registry that the stack already uses, judged by its lock file and then by what is installed. */
export function registryInUse(dir: string, dataDir: string): string | undefined {
  // Terraform never writes OpenTofu's name unasked, while the reverse is common: so OpenTofu's is looked for first.
  const hosts = [OPENTOFU_REGISTRY, TERRAFORM_REGISTRY];
  const named = (text = ""): string | undefined => hosts.find((host) => text.includes(`"${host}/`));
  const lock = readIfPresent(join(dir, LOCK_FILE));
  if (lock?.includes('"tofu init"')) return OPENTOFU_REGISTRY;
  return (
    named(lock) ??
    hosts.find((host) => existsSync(join(dataDir, "providers", host))) ??
    named(readIfPresent(manifestPath(dataDir)))
  );
}
