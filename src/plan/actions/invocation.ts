import type { ActionAddress } from "../../addresses/action.js";
import type { InstanceAddress } from "../../addresses/instance.js";
import type { ProviderAddress } from "../../addresses/provider.js";
import type { ActionEvent } from "../../config/model.js";
import type { BlockSchema } from "../../values/schema.js";
import type { Value } from "../../values/value.js";

/** `index` counts the resource's `action_trigger` blocks, and `position` the items of that one's `actions`. */
export type Trigger = Readonly<{ event: ActionEvent; index: number; position: number }>;

/** `-invoke` gives no `trigger`, and a `caller` only for an action that refers to one. */
export type InvocationPlace = Readonly<{ address: ActionAddress; caller?: InstanceAddress; trigger?: Trigger }>;

/** One run of a provider's action. */
export type Invocation = InvocationPlace &
  Readonly<{
    provider: ProviderAddress;
    schema: BlockSchema;
    /** Marked, and without its write-only arguments. */
    config: Value;
    /** Otherwise apply evaluates the condition and the `config` block again. */
    isFinal: boolean;
  }>;
