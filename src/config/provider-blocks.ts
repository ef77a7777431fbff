import { Diagnostics } from "../base/diagnostic.js";
import type { Expression } from "../hcl/ast.js";
import type { Attribute, Block, BodySchema } from "../hcl/body.js";
import { isIdentifier } from "../hcl/scanner.js";
import { asKeyword, asList, asPlainString } from "../hcl/static.js";
import {
  asDottedName,
  bodyOf,
  checkProviderName,
  ownBody,
  providerKey,
  readConstraints,
  readString,
  refuseReserved,
  type Parts,
} from "./arguments.js";
import type { ProviderBlock, ProviderRequirement } from "./model.js";
import { impliedSource, parseProviderSource } from "./provider-source.js";
import { PROVIDER_SETTINGS, REQUIRED_PROVIDERS, type ConfigProblems } from "./unreadable.js";

const RESERVED_ARGUMENTS = ["count", "depends_on", "source"];
const PROVIDER: BodySchema = {
  attributes: ["alias", "version", "for_each", ...RESERVED_ARGUMENTS],
  blocks: { _: [], lifecycle: [], locals: [] },
};

/** The name under which an override file's block finds the one that it changes. */
export function providerBlockKey({ labels: [name = ""], body }: Block): string {
  const ignored = new Diagnostics();
  const alias = body.partialContent({ attributes: ["alias"] }, ignored).attributes.get("alias");
  return providerKey({ name, alias: alias && (readString(alias, ignored) ?? "") });
}

export function readProviderBlock(parts: Parts, problems: ConfigProblems): { block: ProviderBlock; version?: string } {
  const [{ labels, range }] = parts;
  const [name = ""] = labels;
  const [content, block] = problems.vital(PROVIDER_SETTINGS, () => {
    checkProviderName(name, { range }, problems);
    const content = bodyOf(parts).partialContent(PROVIDER, problems);
    refuseReserved(content, ["lifecycle", "locals"], "provider", problems);
    for (const { name: argument, nameRange } of content.attributes.values()) {
      if (!RESERVED_ARGUMENTS.includes(argument)) continue;
      problems.invalid("Reserved argument name in provider block", `A provider cannot have "${argument}".`, nameRange);
    }
    const alias = readString(content.attributes.get("alias"), problems);
    if (alias !== undefined && !isIdentifier(alias)) {
      problems.invalid("Invalid provider configuration alias", `"${alias}" is not a valid name.`, range);
    }
    const forEach = content.attributes.get("for_each")?.expression;
    if (forEach && alias === undefined) {
      const detail = "A default provider has exactly one instance. Give this block an alias.";
      problems.invalid('Alias required when using "for_each"', detail, forEach.range);
    }
    return [content, { name, alias, forEach, body: ownBody(content, problems), range }] as const;
  });
  const version = content.attributes.get("version");
  if (version) {
    problems.warn(
      "deprecated",
      "Version constraints inside provider configuration blocks are deprecated",
      "Move the constraint to required_providers in the terraform block.",
      version.expression.range,
    );
  }
  return { block, version: readConstraints(version, problems) };
}

function readAliases(name: string, list: Expression, diagnostics: Diagnostics): string[] {
  return asList(list, diagnostics).flatMap((item) => {
    const traversal = asDottedName(item);
    const [step, extra] = traversal?.steps ?? [];
    if (traversal?.root === name && !extra && (!step || step.kind === "attribute")) return step?.name ?? [];
    diagnostics.invalid("Invalid configuration_aliases value", `Each item is written as ${name}.ALIAS.`, item.range);
    return [];
  });
}

/** One entry of `required_providers`. Only a doubt about its source could send a destroy to the wrong provider. */
export function readRequirement(entry: Attribute, defaultHost: string, problems: ConfigProblems): ProviderRequirement {
  const { name, expression, range } = entry;
  const fields = new Map<string, Attribute>();
  const source = problems.vital(REQUIRED_PROVIDERS, () => {
    checkProviderName(name, entry, problems);
    if (expression.kind !== "object") fields.set("version", entry);
    for (const { key, value } of expression.kind === "object" ? expression.items : []) {
      const field = asKeyword(key) ?? asPlainString(key) ?? "";
      fields.set(field, { name: field, expression: value, range: value.range, nameRange: key.range });
      if (["source", "version", "configuration_aliases"].includes(field)) continue;
      const detail = "An entry takes only source, version and configuration_aliases.";
      problems.invalid("Invalid required_providers object", detail, key.range);
    }
    const written = readString(fields.get("source"), problems);
    const parsed = written === undefined ? undefined : parseProviderSource(written, defaultHost);
    if (written !== undefined && !parsed) {
      const detail =
        `"${written}" is not a provider's address. Write NAMESPACE/TYPE or HOST/NAMESPACE/TYPE, ` +
        'where the type is letters, digits and dashes, without the prefix "terraform-provider-".';
      problems.invalid("Invalid provider source string", detail, fields.get("source")?.range);
    }
    return parsed ?? impliedSource(name, defaultHost);
  });
  const version = readConstraints(fields.get("version"), problems);
  const aliases = fields.get("configuration_aliases");
  return {
    source,
    versions: version === undefined ? [] : [version],
    aliases: aliases ? readAliases(name, aliases.expression, problems) : [],
    range,
  };
}
