import type { ResourceMode } from "../../addresses/instance.js";
import type { ProviderSource } from "../../addresses/provider.js";
import type { Signature } from "../../lang/functions/external.js";
import type { Parameter } from "../../lang/functions/function.js";
import type { FunctionParameter, FunctionSignature, ProviderSchema } from "../../providers/provider.js";
import type { WritableJson } from "../../values/json-text.js";
import type { AttributeSchema, BlockSchema } from "../../values/schema.js";
import { compareText, sortedByKey } from "../../values/text.js";
import { jsonLine, whole } from "./pieces.js";
import { mapJson, typeJson, unlessEmpty, type JsonFields } from "./values.js";

function descriptionFields({ description, markdown, deprecated }: AttributeSchema | BlockSchema): JsonFields {
  return {
    description: description || undefined,
    description_kind: markdown ? "markdown" : "plain",
    deprecated: deprecated || undefined,
  };
}

function attributeJson(attribute: AttributeSchema): JsonFields {
  const { nested } = attribute;
  return {
    type: nested ? undefined : typeJson(attribute.type),
    nested_type: nested && {
      attributes: mapJson(nested.block.attributes, attributeJson),
      nesting_mode: nested.nesting,
    },
    ...descriptionFields(attribute),
    required: attribute.required || undefined,
    optional: attribute.optional || undefined,
    computed: attribute.computed || undefined,
    sensitive: attribute.sensitive || undefined,
    write_only: attribute.writeOnly || undefined,
  };
}

function blockJson(block: BlockSchema): JsonFields {
  const blockTypes = mapJson(block.blocks, (nested) => ({
    nesting_mode: nested.nesting,
    block: blockJson(nested.block),
    min_items: nested.minItems || undefined,
    max_items: nested.maxItems || undefined,
  }));
  return {
    attributes: unlessEmpty(mapJson(block.attributes, attributeJson)),
    block_types: unlessEmpty(blockTypes),
    ...descriptionFields(block),
  };
}

function identityAttributeJson({ type, description, required, optional }: AttributeSchema): JsonFields {
  return {
    type: typeJson(type),
    description: description || undefined,
    required_for_import: required || undefined,
    optional_for_import: optional || undefined,
  };
}

function parameterJson({ name, description, allowNull, type }: Parameter & Partial<FunctionParameter>): JsonFields {
  return { name, description: description || undefined, is_nullable: allowNull || undefined, type: typeJson(type) };
}

function functionJson(
  signature: Signature & Partial<Pick<FunctionSignature, "description" | "summary" | "deprecationMessage">>,
): JsonFields {
  return {
    description: signature.description || undefined,
    summary: signature.summary || undefined,
    deprecation_message: signature.deprecationMessage || undefined,
    return_type: typeJson(signature.returns),
    parameters: unlessEmpty(signature.parameters.map(parameterJson)),
    variadic_parameter: signature.variadic && parameterJson(signature.variadic),
  };
}

function byName(names: readonly string[], convert: (name: string) => JsonFields | undefined): WritableJson | undefined {
  return unlessEmpty(
    mapJson(
      names.toSorted(compareText).map((name) => [name, name] as const),
      convert,
    ),
  );
}

function providerJson(schema: ProviderSchema): JsonFields {
  const ofMode = (mode: ResourceMode): WritableJson | undefined =>
    byName(schema.typeNames(mode), (type) => {
      const resource = schema.resource(mode, type);
      return resource && { version: resource.version, block: whole(blockJson(resource.block)) };
    });
  return {
    provider: { version: 0, block: blockJson(schema.settings) },
    resource_schemas: ofMode("managed"),
    data_source_schemas: ofMode("data"),
    ephemeral_resource_schemas: ofMode("ephemeral"),
    functions: byName(schema.functionNames(), (name) => {
      const signature = schema.function(name);
      return signature && functionJson(signature);
    }),
    resource_identity_schemas: byName(schema.typeNames("managed"), (type) => {
      const identity = schema.identity(type);
      const attributes = identity && mapJson(identity.block.attributes, identityAttributeJson);
      return identity && { version: identity.version, attributes };
    }),
  };
}

/** `providers schema -json` */
export function schemasJson(schemas: ReadonlyMap<ProviderSource, ProviderSchema>): Iterable<string> {
  return jsonLine({
    format_version: "1.0",
    provider_schemas: unlessEmpty(mapJson(sortedByKey(schemas), providerJson)),
  });
}

export function functionsJson(functions: ReadonlyMap<string, Signature>): Iterable<string> {
  return jsonLine({ format_version: "1.0", function_signatures: mapJson(sortedByKey(functions), functionJson) });
}
