import { configError } from "../../base/diagnostic.js";
import { groupBy } from "../../base/maps.js";
import { describePlace } from "../../base/source.js";
import { TERRAFORM_VERSIONS } from "../../base/version.js";
import type { Attribute, Block, Body, BodySchema, Content } from "../../hcl/body.js";
import { mergeBodies } from "../../hcl/merge.js";
import { evaluateConstant } from "../../lang/evaluate.js";
import type { BackendBlock, ProviderRequirement } from "../model.js";
import { checkProviderName } from "./arguments.js";
import { checkEdition, checkEngineVersion, checkExperiments, OPENTOFU } from "./language-block.js";
import { readRequirement } from "./provider-blocks.js";
import { sameText } from "./top-level.js";
import { BACKEND, ENCRYPTION, REQUIRED_PROVIDERS, type ConfigProblems } from "./unreadable.js";

type TerraformSettings = {
  requiredProviders: Map<string, ProviderRequirement>;
  providerMeta: Map<string, Body>;
  backend?: BackendBlock;
  encryption?: Body;
};

const TERRAFORM: BodySchema = {
  attributes: ["required_version", "experiments", "language"],
  blocks: { backend: ["type"], cloud: [], required_providers: [], provider_meta: ["provider"], encryption: [] },
};

const EITHER_ENGINE = {
  versions: [...OPENTOFU.versions, ...TERRAFORM_VERSIONS],
  engines: `${OPENTOFU.engines} and Terraform ${TERRAFORM_VERSIONS.join(", ")}`,
};

/** A block here that is not understood could be a backend under a wrong name. */
function readContent(block: Block, problems: ConfigProblems): Content {
  const [content, cause] = problems.attempt(() => block.body.content(TERRAFORM, problems));
  if (cause) {
    const { attributes, blocks } = block.body.survey();
    const known = new Set(content.blocks.map(({ type }) => type));
    const asArgument = ["backend", "cloud", "encryption"].some((name) => attributes.has(name) && !known.has(name));
    if (asArgument || blocks.length > content.blocks.length) problems.unreadable.push({ mightHold: BACKEND, cause });
  }
  checkExperiments(content.attributes.get("experiments"), problems);
  checkEdition(content.attributes.get("language"), "TF2021", problems);
  return content;
}

const SINGLE: Readonly<Record<string, readonly [summary: string, mightHold?: string]>> = {
  backend: ["Duplicate backend configuration", BACKEND],
  encryption: ["Duplicate encryption configuration", ENCRYPTION],
  required_providers: ["Duplicate required providers configuration", REQUIRED_PROVIDERS],
  provider_meta: ["Duplicate provider_meta block"],
};

function refuseDuplicates(blocks: readonly Block[], problems: ConfigProblems): void {
  const seen = new Map<string, Block>();
  for (const block of blocks) {
    const kind = block.type === "cloud" ? "backend" : block.type;
    const key = kind === "provider_meta" ? `${kind} ${block.labels[0]}` : kind;
    const first = seen.get(key);
    seen.set(key, first ?? block);
    if (!first) continue;
    const [summary = "", mightHold] = SINGLE[kind] ?? [];
    const detail = `A module can have only one, and there is a ${first.type} block at ${describePlace(first.range)}.`;
    const cause = configError(summary, detail, block.range);
    problems.add(cause);
    if (mightHold && !sameText(block.extent, first.extent)) problems.unreadable.push({ mightHold, cause });
  }
}

function applyBlock(block: Block, settings: TerraformSettings, defaultHost: string, problems: ConfigProblems): void {
  const { type, labels, body, range } = block;
  if (type === "backend" || type === "cloud") settings.backend = { type: labels[0] ?? type, body, range };
  if (type === "encryption") settings.encryption = settings.encryption ? mergeBodies(settings.encryption, body) : body;
  if (type === "provider_meta") {
    checkProviderName(labels[0] ?? "", block, problems);
    for (const { expression } of body.justAttributes(problems).values()) evaluateConstant(expression, problems);
    settings.providerMeta.set(labels[0] ?? "", body);
  }
  if (type === "required_providers") {
    for (const entry of problems.vital(REQUIRED_PROVIDERS, () => body.justAttributes(problems)).values()) {
      settings.requiredProviders.set(entry.name, readRequirement(entry, defaultHost, problems));
    }
  }
}

export function readTerraformBlocks(
  primary: readonly Block[],
  overrides: readonly Block[],
  defaultHost: string,
  problems: ConfigProblems,
): TerraformSettings {
  const settings: TerraformSettings = { requiredProviders: new Map(), providerMeta: new Map() };
  let versions: Attribute[] = [];
  const overrideFiles = groupBy(overrides, ({ range }) => range.file).values();
  // The ordinary files count as one; each override file then replaces what it sets.
  for (const layer of [primary, ...overrideFiles]) {
    const contents = layer.map((block) => readContent(block, problems));
    const blocks = contents.flatMap((content) => content.blocks);
    refuseDuplicates(blocks, problems);
    for (const block of blocks) applyBlock(block, settings, defaultHost, problems);
    const required = contents.flatMap(({ attributes }) => attributes.get("required_version") ?? []);
    if (required.length > 0) versions = required;
  }
  for (const version of versions) checkEngineVersion(version, EITHER_ENGINE, problems);
  return settings;
}
