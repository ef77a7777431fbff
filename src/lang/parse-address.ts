import type { ActionAddress } from "../addresses/action.js";
import type { InstanceAddress, InstanceKey, ModuleAddress, ModuleStep } from "../addresses/instance.js";
import { BUILT_IN_PROVIDER, OPENTOFU_REGISTRY, type ProviderAddress } from "../addresses/provider.js";
import type { Target } from "../addresses/target.js";
import { Diagnostics, fail } from "../base/diagnostic.js";
import { getOrCreate } from "../base/maps.js";
import type { Expression } from "../hcl/ast.js";
import { parseExpression } from "../hcl/parse.js";
import { asTraversal } from "../hcl/static.js";
import { MODES } from "./reference.js";

const INVALID = "Invalid address";
const TARGET_FORMS =
  'An address looks like TYPE.NAME, data.TYPE.NAME, module.NAME or module.NAME[0].TYPE.NAME["key"], ' +
  "where each key is a whole number or a string in double quotes.";

/** Every address is a series of names, each with at most one key. */
function segmentsOf(expression: Expression): ModuleStep[] | undefined {
  const traversal = asTraversal(expression);
  if (!traversal) return undefined;
  let last: { name: string; key: InstanceKey } = { name: traversal.root, key: undefined };
  const segments = [last];
  for (const step of traversal.steps) {
    if (step.kind === "attribute") {
      segments.push((last = { name: step.name, key: undefined }));
      continue;
    }
    const key = step.key.kind === "string" || step.key.kind === "number" ? step.key.value : undefined;
    if (last.key !== undefined || (typeof key !== "string" && typeof key !== "number")) return undefined;
    last.key = key;
  }
  return segments;
}

function segmentsOfText(text: string): ModuleStep[] | undefined {
  const expression = parseExpression({ name: "address", text }, new Diagnostics());
  return expression && segmentsOf(expression);
}

/** Takes the leading `module.NAME` pairs off. */
function takeModule(segments: ModuleStep[]): ModuleAddress {
  const module: ModuleStep[] = [];
  for (;;) {
    const [word, call] = segments;
    if (word?.name !== "module" || word.key !== undefined || !call) return module;
    module.push(call);
    segments.splice(0, 2);
  }
}

function targetOf(segments: ModuleStep[] | undefined): Target | undefined {
  if (!segments) return undefined;
  const module = takeModule(segments);
  const [first] = segments;
  if (!first) return { module };
  const stated = first.name === "resource" && segments.length === 2 ? undefined : MODES.get(first.name);
  const [type, instance, extra] = stated ? segments.slice(1) : segments;
  if (!type || !instance || extra || first.key !== undefined || type.key !== undefined) return undefined;
  return { module, resource: { mode: stated ?? "managed", type: type.name, name: instance.name }, key: instance.key };
}

export function targetFromExpression(expression: Expression, diagnostics: Diagnostics): Target | undefined {
  const target = targetOf(segmentsOf(expression));
  if (!target) diagnostics.error("invalid-address", INVALID, TARGET_FORMS, expression.range);
  return target;
}

export function parseTarget(text: string): Target {
  return (
    targetOf(segmentsOfText(text)) ?? fail("invalid-address", INVALID, `${text} is not an address. ${TARGET_FORMS}`)
  );
}

export function parseInstanceAddress(text: string): InstanceAddress {
  const { module, resource, key } = parseTarget(text);
  if (!resource)
    fail("invalid-address", INVALID, `${text} is a module, but the address of a resource instance is needed.`);
  return { module, ...resource, key };
}

/** The empty text is the root module. */
export function parseModuleAddress(text: string): ModuleAddress {
  if (text === "") return [];
  const { module, resource } = parseTarget(text);
  if (resource) fail("invalid-address", INVALID, `${text} is a resource, but the address of a module is needed.`);
  return module;
}

/** States from before providers had sources say `provider.aws`, which stands for the namespace `-`. */
function legacySource(type: ModuleStep | undefined): string | undefined {
  if (!type || type.key !== undefined) return undefined;
  return type.name === "terraform" ? BUILT_IN_PROVIDER : `${OPENTOFU_REGISTRY}/-/${type.name}`;
}

function fullSource(key: string | number): string | undefined {
  const parts = typeof key === "string" ? key.toLowerCase().split("/") : [];
  if (parts.length < 1 || parts.length > 3 || parts.includes("")) return undefined;
  return [...[OPENTOFU_REGISTRY, "hashicorp"].slice(0, 3 - parts.length), ...parts].join("/");
}

function providerAddressIn(text: string): ProviderAddress {
  const segments = segmentsOfText(text) ?? [];
  const module = takeModule(segments);
  const word = segments.shift();
  const source = word?.key === undefined ? legacySource(segments.shift()) : fullSource(word.key);
  const [alias, extra] = segments;
  if (word?.name !== "provider" || !source || extra || module.some(({ key }) => key !== undefined)) {
    fail(
      "invalid-address",
      "Invalid provider configuration address",
      `${text} should look like provider["HOST/NAMESPACE/TYPE"].`,
    );
  }
  return { module: module.map(({ name }) => name), source, alias: alias?.name, key: alias?.key };
}

const MAX_RECENT_PROVIDERS = 1000;
/** Each record of a journal names its provider again. */
const recentProviders = new Map<string, ProviderAddress>();

/** As state records it: `module.a.provider["HOST/NAMESPACE/TYPE"].alias["key"]`. */
export function parseProviderAddress(text: string): ProviderAddress {
  if (recentProviders.size >= MAX_RECENT_PROVIDERS) recentProviders.clear();
  return getOrCreate(recentProviders, text, () => providerAddressIn(text));
}

export function parseActionAddress(text: string): ActionAddress {
  const segments = segmentsOfText(text) ?? [];
  const module = takeModule(segments);
  const [word, type, instance, extra] = segments;
  if (word?.name !== "action" || !type || !instance || extra || word.key !== undefined || type.key !== undefined)
    fail("invalid-address", INVALID, `${text} should look like action.TYPE.NAME or module.NAME.action.TYPE.NAME[0].`);
  return { module, type: type.name, ...instance };
}
