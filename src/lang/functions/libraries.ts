// Libraries that few configurations need. Evaluation is synchronous, so they are required on first use.
// Each package here needs a row in scripts/vendor.js, and the build cannot tell that one is missing.
import { requirePackage } from "../../base/packages.js";

function onDemand<Library>(name: string): () => Library {
  let library: Library | undefined;
  return () => (library ??= requirePackage(name) as Library);
}

export const bcryptLibrary = onDemand<typeof import("bcryptjs")>("bcryptjs");
export const charsetLibrary = onDemand<typeof import("iconv-lite")>("iconv-lite");
export const regexLibrary = onDemand<typeof import("re2js")>("re2js");
export const yamlLibrary = onDemand<typeof import("yaml")>("yaml");
export const zlibLibrary = onDemand<typeof import("node:zlib")>("node:zlib");
