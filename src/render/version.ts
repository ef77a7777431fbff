import { COMPATIBLE_VERSION, VERSION } from "../base/version.js";
import { PLATFORM } from "../install/platform.js";

export function renderVersion(selections: ReadonlyMap<string, string>, format: "text" | "json"): string {
  if (format === "json") {
    const versions = { terraform_version: COMPATIBLE_VERSION, rewild_version: VERSION };
    const document = { ...versions, platform: PLATFORM, provider_selections: Object.fromEntries(selections) };
    return `${JSON.stringify(document, undefined, 2)}\n`;
  }
  const providers = [...selections].map(([source, selected]) => `+ provider ${source} v${selected}\n`);
  return `OpenTofu v${COMPATIBLE_VERSION} compatible: rewild v${VERSION}\non ${PLATFORM}\n${providers.join("")}`;
}
