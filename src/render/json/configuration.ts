import { formatModulePath, formatResourceName } from "../../addresses/instance.js";
import type { ProviderSource } from "../../addresses/provider.js";
import type { ModuleCall, ModuleNode, Output, Repetition, Resource, Variable } from "../../config/model.js";
import { resolveProvider } from "../../config/provider-resolution.js";
import { formatConstraints, parseConstraints } from "../../config/version.js";
import type { ProviderSchema } from "../../providers/provider.js";
import { compareText, sortedByKey } from "../../values/key-order.js";
import { expressionJson, expressionsJson, referenceText } from "./expressions.js";
import { knownJson, mapJson, typeJson, unlessEmpty, type JsonFields } from "./values.js";

type Context = Readonly<{
  schemas: ReadonlyMap<ProviderSource, ProviderSchema>;
  /** Filled in as the modules are walked. */
  providers: Map<string, JsonFields>;
}>;

function providerKey(node: ModuleNode, name: string, alias?: string): string {
  return `${node.path.length > 0 ? `${formatModulePath(node.path)}:` : ""}${name}${alias ? `.${alias}` : ""}`;
}

function addProvider(
  node: ModuleNode,
  name: string,
  alias: string | undefined,
  { schemas, providers }: Context,
): string {
  const key = providerKey(node, name, alias);
  if (providers.has(key)) return key;
  const requirement = node.module.requiredProviders.get(name);
  const block = node.module.providers.get(alias ? `${name}.${alias}` : name);
  const settings = requirement && schemas.get(requirement.source)?.settings;
  const constraints = requirement?.versions.flatMap((text) => parseConstraints(text) ?? []) ?? [];
  providers.set(key, {
    name,
    full_name: requirement?.source,
    alias,
    version_constraint: formatConstraints(constraints) || undefined,
    module_address: formatModulePath(node.path) || undefined,
    expressions: block && unlessEmpty(expressionsJson(block.body, settings)),
  });
  return key;
}

function repetitionFields(repetition: Repetition | undefined): JsonFields {
  if (!repetition) return {};
  const json = expressionJson(repetition.expression);
  return Object.keys(json).length > 0 ? { [`${repetition.kind}_expression`]: json } : {};
}

function dependsOnJson({ dependsOn }: Resource | Output | ModuleCall): string[] | undefined {
  return unlessEmpty(dependsOn.map((reference) => referenceText(reference)));
}

function resourceJson(resource: Resource, node: ModuleNode, context: Context): JsonFields {
  const { mode, type, name, provider, provisioners, body } = resource;
  const resolved = resolveProvider(node, provider);
  const schema = resolved && context.schemas.get(resolved.source)?.resource(mode, type);
  const requirements = [...(resolved?.node.module.requiredProviders ?? [])];
  const ownerName = resolved?.block?.name ?? requirements.find(([, { source }]) => source === resolved?.source)?.[0];
  return {
    address: formatResourceName(resource),
    mode,
    type,
    name,
    provider_config_key:
      resolved && ownerName
        ? addProvider(resolved.node, ownerName, resolved.alias, context)
        : addProvider(node, provider.name, provider.alias, context),
    provisioners: unlessEmpty(
      provisioners.map((one) => ({ type: one.type, expressions: expressionsJson(one.body, undefined) })),
    ),
    expressions: unlessEmpty(expressionsJson(body, schema?.block)),
    schema_version: schema?.version ?? 0,
    ...repetitionFields(resource.repetition),
    depends_on: dependsOnJson(resource),
  };
}

function variableJson({
  constraint,
  default: fallback,
  description,
  sensitive,
  ephemeral,
  deprecated,
}: Variable): JsonFields {
  return {
    type: constraint && constraint.type.kind !== "dynamic" ? typeJson(constraint.type) : undefined,
    default: fallback && knownJson(fallback),
    description,
    required: fallback ? undefined : true,
    sensitive: sensitive || undefined,
    ephemeral: ephemeral || undefined,
    deprecated,
  };
}

function outputJson(output: Output): JsonFields {
  return {
    sensitive: output.sensitive || undefined,
    ephemeral: output.ephemeral || undefined,
    deprecated: output.deprecated,
    expression: expressionJson(output.value),
    depends_on: dependsOnJson(output),
    description: output.description,
  };
}

function callJson(call: ModuleCall, child: ModuleNode | undefined, context: Context): JsonFields {
  return {
    source: call.source,
    expressions: unlessEmpty(mapJson(sortedByKey(call.arguments), expressionJson)),
    ...repetitionFields(call.repetition),
    module: child && moduleJson(child, context),
    version_constraint: call.version,
    depends_on: dependsOnJson(call),
  };
}

const MODE_ORDER = ["managed", "data", "ephemeral"];

function moduleJson(node: ModuleNode, context: Context): JsonFields {
  const { outputs, resources, calls, variables, providers, requiredProviders } = node.module;
  for (const { name, alias } of providers.values()) addProvider(node, name, alias, context);
  if (!node.parent) for (const name of requiredProviders.keys()) addProvider(node, name, undefined, context);
  const inOrder = [...resources].sort(
    ([a, first], [b, second]) => MODE_ORDER.indexOf(first.mode) - MODE_ORDER.indexOf(second.mode) || compareText(a, b),
  );
  return {
    outputs: unlessEmpty(mapJson(sortedByKey(outputs), outputJson)),
    resources: unlessEmpty(inOrder.map(([, resource]) => resourceJson(resource, node, context))),
    module_calls: unlessEmpty(
      mapJson(sortedByKey(calls), (call, name) => callJson(call, node.children.get(name), context)),
    ),
    variables: unlessEmpty(mapJson(sortedByKey(variables), variableJson)),
  };
}

/** The `configuration` of `show -json`: what is written, before any of it is evaluated. */
export function configurationJson(root: ModuleNode, schemas: Context["schemas"]): JsonFields {
  const context: Context = { schemas, providers: new Map() };
  const rootModule = moduleJson(root, context);
  return { provider_config: unlessEmpty(sortedByKey(context.providers)), root_module: rootModule };
}
