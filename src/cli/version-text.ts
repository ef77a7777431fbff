import { providerSelections } from "../api.js";
import { renderVersion } from "../render/version.js";

export async function versionText(dir: string, format: "text" | "json"): Promise<string> {
  const { selections = new Map<string, string>() } = await providerSelections({ dir });
  return renderVersion(selections, format);
}
