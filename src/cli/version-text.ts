import { COMPATIBLE_VERSION, PLATFORM, providerSelections } from "../commands.js";
import { VERSION } from "../index.js";

export async function versionText(dir: string, format: "text" | "json"): Promise<string> {
  const { selections = new Map<string, string>() } = await providerSelections({ dir });
  if (format === "json") {
    const versions = { terraform_version: COMPATIBLE_VERSION, rewild_version: VERSION };
    const document = { ...versions, platform: PLATFORM, provider_selections: Object.fromEntries(selections) };
    return `${JSON.stringify(document, undefined, 2)}\n`;
  }
  const providers = [...selections].map(([source, selected]) => `+ provider ${source} v${selected}\n`);
  return `OpenTofu v${COMPATIBLE_VERSION} compatible: rewild v${VERSION}\non ${PLATFORM}\n${providers.join("")}`;
}
