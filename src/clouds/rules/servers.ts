import type { ProviderSource } from "../../addresses/provider.js";
import type { Value } from "../../values/value.js";
import { isOneOf, textAt } from "../attributes.js";
import type { ConnectionFile } from "../scope-inputs.js";
import { cloudOf } from "../tables/registry.js";
import { FILE_WRITERS, SERVERS } from "../tables/servers.js";

/** Whether deleting an object of the type deletes what other providers made in it. */
export function isServerType(source: ProviderSource, type: string): boolean {
  return isOneOf(cloudOf(source)?.servers ?? SERVERS, type);
}

export function writesFile(type: string): boolean {
  return isOneOf(FILE_WRITERS.types, type);
}

/** The file that an object writes on this machine, if it does. */
export function writtenFile(type: string, value: Value): Readonly<{ path: string; content?: string }> | undefined {
  const path = writesFile(type) ? textAt(value, FILE_WRITERS.path) : undefined;
  return path === undefined ? undefined : { path, content: textAt(value, FILE_WRITERS.content) };
}

export function connectionFileOf(source: ProviderSource): ConnectionFile | undefined {
  return cloudOf(source)?.inputs?.connectionFile;
}
