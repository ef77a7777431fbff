import type { ResourceMode } from "../addresses/instance.js";
import type { ProviderSource } from "../addresses/provider.js";
import { fail } from "../base/diagnostic.js";
import type { SourceRange } from "../base/source.js";
import { suggestion } from "../base/suggest.js";
import type { ProviderCatalog, ProviderSchema, ResourceSchema } from "../providers/provider.js";
import type { BlockSchema } from "../values/schema.js";

const NOUNS: Readonly<Record<ResourceMode, string>> = {
  managed: "resource type",
  data: "data source",
  ephemeral: "ephemeral resource",
};

/** The providers' schemas, each loaded when it is first asked for. */
export class Schemas {
  readonly loaded = new Map<ProviderSource, ProviderSchema>();

  constructor(readonly catalog: ProviderCatalog) {}

  async provider(source: ProviderSource): Promise<ProviderSchema> {
    const schema = this.loaded.get(source) ?? (await this.catalog.schema(source));
    this.loaded.set(source, schema);
    return schema;
  }

  async resource(
    source: ProviderSource,
    { mode, type, range }: Readonly<{ mode: ResourceMode; type: string; range?: SourceRange }>,
  ): Promise<ResourceSchema> {
    const schema = await this.provider(source);
    const found = schema.resource(mode, type);
    if (found) return found;
    const detail = `The provider ${source} has no ${NOUNS[mode]} "${type}".${suggestion(type, schema.typeNames(mode))}`;
    return fail("invalid-configuration", `Invalid ${NOUNS[mode]}`, detail, range);
  }

  async action(
    source: ProviderSource,
    { type, range }: Readonly<{ type: string; range?: SourceRange }>,
  ): Promise<BlockSchema> {
    const schema = await this.provider(source);
    const detail = `The provider ${source} has no action "${type}".${suggestion(type, schema.actionNames())}`;
    return schema.action(type)?.block ?? fail("invalid-configuration", "Invalid action type", detail, range);
  }
}
