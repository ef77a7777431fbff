// How a provider is described. `provider.ts` runs any such description.
import type { Cloud } from "../../../src/clouds/cloud.js";
import type { AttributeSchema } from "../../../src/values/schema.js";
import { STRING, type Type } from "../../../src/values/types.js";
import type { LiveObject, MemoryCloud, Values } from "./cloud.js";
import type { World } from "./world.js";

export type Attributes = Record<string, AttributeSchema>;

export const required = (type: Type = STRING): AttributeSchema => ({ type, required: true });
export const optional = (type: Type = STRING): AttributeSchema => ({ type, optional: true });
export const computed = (type: Type = STRING): AttributeSchema => ({ type, computed: true });

/** Where a configured provider's calls go. */
export type Session = Readonly<{ world: World; cloud: MemoryCloud; place: string; settings: Values }>;

/** A resource type. Any hook may throw a `CloudError`. */
export type Kind = Readonly<{
  /** Beside `name`, `id` and `uid`, which every kind has. */
  attributes?: Attributes;
  /** Beside `name`. */
  replacedBy?: readonly string[];
  /** Gives the computed attributes. The id is the name unless this gives another. */
  create?(values: Values, session: Session): Values;
  /** Runs before the object is deleted. */
  delete?(object: LiveObject, session: Session): void;
  /** Whether the provider has a list call for the type. */
  listed?: boolean;
}>;

/** A data source or an ephemeral resource. `read` gives the computed attributes. */
export type Source = Readonly<{ attributes: Attributes; read(config: Values, session: Session): Values }>;

export type Service = Readonly<{
  /** The provider's name. Two services of one name must have one table. */
  name: string;
  /** What the engine knows of it. Without one it is a provider that the engine has never heard of. */
  table?: Omit<Cloud, "providers">;
  settings: Attributes;
  /** The place that the settings and the environment select, when the provider is configured. */
  placeOf(settings: Values, env: World["env"]): string;
  /** Runs before each call to the cloud, and throws if the place does not answer. */
  connect?(session: Session): void;
  kinds: Readonly<Record<string, Kind>>;
  dataSources?: Readonly<Record<string, Source>>;
  ephemerals?: Readonly<Record<string, Source>>;
}>;
