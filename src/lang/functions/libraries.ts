// Libraries that few configurations need. Evaluation is synchronous, so they are required on first use.
// An ES module has no `__filename`, so the build of the library defines it.
import { createRequire } from "node:module";

function onDemand<Library>(name: string): () => Library {
  let library: Library | undefined;
  return () => (library ??= createRequire(__filename)(name) as Library);
}

export const bcryptLibrary = onDemand<typeof import("bcryptjs")>("bcryptjs");
export const charsetLibrary = onDemand<typeof import("iconv-lite")>("iconv-lite");
export const regexLibrary = onDemand<typeof import("re2js")>("re2js");
export const yamlLibrary = onDemand<typeof import("yaml")>("yaml");
export const zlibLibrary = onDemand<typeof import("node:zlib")>("node:zlib");
