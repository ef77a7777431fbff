import type { ProviderSource } from "../../addresses/provider.js";
import { Diagnostics } from "../../base/diagnostic.js";
import type { SourceRange } from "../../base/source.js";
import type { Expression } from "../../hcl/ast.js";
import type { Attribute, Block, BodySchema } from "../../hcl/body.js";
import { isIdentifier } from "../../hcl/scanner.js";
import { asKeyword, asList, asPlainString } from "../../hcl/static.js";
import type { Scope } from "../../lang/context.js";
import { referencesIn } from "../../lang/references.js";
import type { ProviderBlock, ProviderRequirement } from "../model.js";
import { evaluateText } from "../sources/call-source.js";
import { impliedSource, parseProviderSource } from "../sources/provider-source.js";
import {
  asDottedName,
  bodyOf,
  checkConstraints,
  checkProviderName,
  ownBody,
  providerKey,
  readConstraints,
  readString,
  refuseReserved,
  type Parts,
} from "./arguments.js";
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

function sourceFrom(
  name: string,
  written: string | undefined,
  range: SourceRange | undefined,
  defaultHost: string,
  found: Diagnostics,
): ProviderSource {
  const parsed = written === undefined ? undefined : parseProviderSource(written, defaultHost);
  if (written !== undefined && !parsed) {
    const detail =
      `"${written}" is not a provider's address. Write NAMESPACE/TYPE or HOST/NAMESPACE/TYPE, ` +
      'where the type is letters, digits and dashes, without the prefix "terraform-provider-".';
    found.invalid("Invalid provider source string", detail, range);
  }
  return parsed ?? impliedSource(name, defaultHost);
}

const usesValues = (expression: Expression): boolean =>
  referencesIn(expression).some(({ kind }) => kind === "variable" || kind === "local");

/** One entry of `required_providers`. Only a doubt about its source could send a destroy to the wrong provider. */
export function readRequirement(entry: Attribute, defaultHost: string, problems: ConfigProblems): ProviderRequirement {
  const { name, expression, range } = entry;
  const fields = new Map<string, Attribute>();
  const computed: { source?: Expression; version?: Expression } = {};
  const source = problems.vital(REQUIRED_PROVIDERS, () => {
    checkProviderName(name, entry, problems);
    if (expression.kind !== "object") fields.set("version", entry);
    for (const { key, value } of expression.kind === "object" ? expression.items : []) {
      const field = asKeyword(key) ?? asPlainString(key) ?? "";
      if ((field === "source" || field === "version") && usesValues(value)) computed[field] = value;
      else fields.set(field, { name: field, expression: value, range: value.range, nameRange: key.range });
      if (["source", "version", "configuration_aliases"].includes(field)) continue;
      const detail = "An entry takes only source, version and configuration_aliases.";
      problems.invalid("Invalid required_providers object", detail, key.range);
    }
    const written = fields.get("source");
    return sourceFrom(name, readString(written, problems), written?.range, defaultHost, problems);
  });
  const version = readConstraints(fields.get("version"), problems);
  const aliases = fields.get("configuration_aliases");
  return {
    source,
    versions: version === undefined ? [] : [version],
    aliases: aliases ? readAliases(name, aliases.expression, problems) : [],
    ...((computed.source ?? computed.version) && { computed }),
    range,
  };
}

/** An entry with its variables and locals worked out.  */
export function resolveRequirement(
  [name, { computed = {}, ...written }]: readonly [string, ProviderRequirement],
  scope: Scope,
  defaultHost: string,
  [sourceErrors, versionErrors]: readonly [Diagnostics, Diagnostics],
): ProviderRequirement {
  const text = evaluateText(computed.source, scope, sourceErrors);
  const version = evaluateText(computed.version, scope, versionErrors);
  const isValid =
    computed.version && version !== undefined && checkConstraints(version, computed.version, versionErrors);
  return {
    ...written,
    source: computed.source ? sourceFrom(name, text, computed.source.range, defaultHost, sourceErrors) : written.source,
    versions: isValid ? [version, ...written.versions] : written.versions,
  };
}
