// An ES module has no `__filename`, so the build of the library defines it.
import { createRequire } from "node:module";

/** The file that holds each package, from scripts/vendor.js. Only a full build defines it. */
declare const VENDOR_FILES: Readonly<Record<string, string>> | undefined;

/** Loads a package at once. The build sends the imports of every vendored package through here too. */
export function requirePackage(name: string): unknown {
  const load = createRequire(__filename);
  const file = typeof VENDOR_FILES === "undefined" ? undefined : VENDOR_FILES[name];
  return file ? (load(file) as Record<string, unknown>)[name] : load(name);
}
