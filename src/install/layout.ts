import { statSync } from "node:fs";
import { join } from "node:path";
import { providerType, type ProviderSource } from "../addresses/provider.js";
import { namesIn } from "../config/files.js";
import { PLATFORM } from "./platform.js";

/** `.terraform/providers`, the plugin cache and an unpacked mirror all have this layout. */
export function packageDir(root: string, source: ProviderSource, version: string, platform = PLATFORM): string {
  return join(root, source, version, platform);
}

export function packedPath(root: string, source: ProviderSource, version: string, platform: string): string {
  return join(root, source, `${programName(source)}_${version}_${platform}.zip`);
}

export function installedDir(dataDir: string, source: ProviderSource, version: string): string {
  return packageDir(join(dataDir, "providers"), source, version);
}

export function programName(source: ProviderSource): string {
  return `terraform-provider-${providerType(source)}`;
}

export function findProgram(dir: string, source: ProviderSource): string | undefined {
  const program = programName(source);
  return namesIn(dir)
    .filter((name) => name.startsWith(program) && /^(?:$|[_.])/.test(name.slice(program.length)))
    .map((name) => join(dir, name))
    .find((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}
