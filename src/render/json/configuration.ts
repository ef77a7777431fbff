import { formatResourceName } from "../../addresses/instance.js";
import type { ProviderSource } from "../../addresses/provider.js";
import type { ModuleCall, ModuleNode, Output, Repetition, Resource, Variable } from "../../config/model.js";
import { resolveProvider } from "../../config/provider-resolution.js";
import type { ProviderSchema } from "../../providers/provider.js";
import { writeJson } from "../../values/json-text.js";
import { compareText, sortedByKey } from "../../values/text.js";
import { expressionJson, expressionsJson, referenceText } from "./expressions.js";
import { ProviderConfigs } from "./provider-config.js";
import { knownJson, mapJson, typeJson, unlessEmpty, type JsonFields } from "./values.js";

type Context = Readonly<{
  /** Without them, as for `show -module`, every expression is left out. */
  schemas: ReadonlyMap<ProviderSource, ProviderSchema> | undefined;
  providers: ProviderConfigs;
}>;

function repetitionFields(repetition: Repetition | undefined): JsonFields {
  if (!repetition || repetition.kind === "enabled") return {};
  const json = expressionJson(repetition.expression);
  return Object.keys(json).length > 0 ? { [`${repetition.kind}_expression`]: json } : {};
}

function dependsOnJson({ dependsOn }: Resource | Output | ModuleCall): string[] | undefined {
  return unlessEmpty(dependsOn.map((reference) => referenceText(reference)));
}

function resourceJson(resource: Resource, node: ModuleNode, context: Context): JsonFields {
  const { mode, type, name, provider, provisioners, body } = resource;
  const resolved = resolveProvider(node, provider);
  const schema = resolved && context.schemas?.get(resolved.source)?.resource(mode, type);
  return {
    address: formatResourceName(resource),
    mode,
    type,
    name,
    provider_config_key: context.providers.keyOf(node, provider),
    provisioners: unlessEmpty(
      provisioners.map((one) => ({
        type: one.type,
        expressions: context.schemas && expressionsJson(one.body, undefined),
      })),
    ),
    ...(context.schemas && {
      expressions: unlessEmpty(expressionsJson(body, schema?.block)),
      schema_version: schema?.version ?? 0,
      ...repetitionFields(resource.repetition),
    }),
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

function outputJson(output: Output, { schemas }: Context): JsonFields {
  return {
    sensitive: output.sensitive || undefined,
    ephemeral: output.ephemeral || undefined,
    deprecated: output.deprecated,
    expression: schemas && expressionJson(output.value),
    depends_on: dependsOnJson(output),
    description: output.description,
  };
}

function callJson(call: ModuleCall, child: ModuleNode | undefined, context: Context): JsonFields {
  return {
    source: call.source,
    ...(context.schemas && {
      expressions: unlessEmpty(mapJson(sortedByKey(call.arguments), expressionJson)),
      ...repetitionFields(call.repetition),
    }),
    module: child && moduleJson(child, context),
    version_constraint: call.version,
    depends_on: dependsOnJson(call),
  };
}

const MODE_ORDER = ["managed", "data", "ephemeral"];

function moduleJson(node: ModuleNode, context: Context): JsonFields {
  const { outputs, resources, actions, calls, variables } = node.module;
  const inOrder = [...resources].sort(
    ([a, first], [b, second]) => MODE_ORDER.indexOf(first.mode) - MODE_ORDER.indexOf(second.mode) || compareText(a, b),
  );
  return {
    outputs: unlessEmpty(mapJson(sortedByKey(outputs), (output) => outputJson(output, context))),
    resources: unlessEmpty(inOrder.map(([, resource]) => resourceJson(resource, node, context))),
    actions: unlessEmpty(
      [...sortedByKey(actions)].map(([address, { type, name, provider, repetition }]) => ({
        ...{ address, type, name },
        provider_config_key: context.providers.keyOf(node, provider),
        ...(context.schemas && repetitionFields(repetition)),
      })),
    ),
    module_calls: unlessEmpty(
      mapJson(sortedByKey(calls), (call, name) => callJson(call, node.children.get(name), context)),
    ),
    variables: unlessEmpty(mapJson(sortedByKey(variables), variableJson)),
  };
}

/** The `configuration` of `show -json`: what is written, before any of it is evaluated. */
export function configurationJson(root: ModuleNode, schemas: Context["schemas"]): JsonFields {
  const providers = new ProviderConfigs(root, schemas);
  return { provider_config: unlessEmpty(providers.json()), root_module: moduleJson(root, { schemas, providers }) };
}

/** `show -config` and `show -module` */
export function configurationText(root: ModuleNode, schemas: Context["schemas"]): string {
  return `${writeJson(configurationJson(root, schemas))}\n`;
}
