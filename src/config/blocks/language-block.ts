// OpenTofu's `language` block: which releases, edition and experiments a module is written for.
import type { Diagnostics } from "../../base/diagnostic.js";
import { OPENTOFU_VERSIONS } from "../../base/version.js";
import type { Attribute, Block, BodySchema } from "../../hcl/body.js";
import { asKeyword, asList } from "../../hcl/static.js";
import { parseConstraints, satisfies } from "../sources/version.js";
import { readConstraints, soleBlock } from "./arguments.js";

const LANGUAGE: BodySchema = { attributes: ["edition", "experiments"], blocks: { compatible_with: [] } };

export function checkExperiments(experiments: Attribute | undefined, diagnostics: Diagnostics): void {
  for (const item of experiments ? asList(experiments.expression, diagnostics) : []) {
    const detail = `rewild has no language experiments. Remove ${asKeyword(item) ?? "this"} from "experiments".`;
    diagnostics.invalid("Unknown experiment keyword", detail, item.range);
  }
}

export function checkEdition(edition: Attribute | undefined, only: string, diagnostics: Diagnostics): void {
  if (!edition || asKeyword(edition.expression) === only) return;
  const { range } = edition.expression;
  diagnostics.error("unsupported", "Unsupported language edition", `The only edition is ${only}.`, range);
}

/** `engines` names the releases in `versions`, for the message. */
export function checkEngineVersion(
  attribute: Attribute | undefined,
  { versions, engines }: Readonly<{ versions: readonly string[]; engines: string }>,
  diagnostics: Diagnostics,
): void {
  const text = readConstraints(attribute, diagnostics);
  const constraints = parseConstraints(text ?? "") ?? [];
  if (text === undefined || versions.some((version) => satisfies(version, constraints, "engine"))) return;
  const detail =
    `rewild stands in for ${engines}, and "${text}" allows none of them. ` +
    "Widen the constraint if the configuration works with one.";
  diagnostics.error("unsupported", "Unsupported OpenTofu Core version", detail, attribute?.range);
}

export const OPENTOFU = { versions: OPENTOFU_VERSIONS, engines: `OpenTofu ${OPENTOFU_VERSIONS.join(", ")}` };

export function checkLanguageBlock({ body }: Block, diagnostics: Diagnostics): void {
  const content = body.content(LANGUAGE, diagnostics);
  checkEdition(content.attributes.get("edition"), "tofu2024", diagnostics);
  checkExperiments(content.attributes.get("experiments"), diagnostics);
  // Any other argument there is meant for other software.
  const software = soleBlock(content, "compatible_with", diagnostics)?.body;
  const { attributes } = software?.partialContent({ attributes: ["opentofu"] }, diagnostics) ?? {};
  checkEngineVersion(attributes?.get("opentofu"), OPENTOFU, diagnostics);
}
