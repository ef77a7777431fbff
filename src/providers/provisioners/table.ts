import { messageOf } from "../../base/diagnostic.js";
import type { ProvisionerType } from "../../config/model.js";
import { blockSchema, type AttributeSchema, type BlockSchema } from "../../values/schema.js";
import { BOOL, listType, NUMBER, STRING, type Type } from "../../values/types.js";
import type { Value } from "../../values/value.js";
import { LOCAL_EXEC_SCHEMA, runLocalExec } from "./local-exec.js";
import type { Outcome, ProvisionerOptions } from "./provisioner.js";

const optional = (type: Type, names: string): Record<string, AttributeSchema> =>
  Object.fromEntries(names.split(" ").map((name) => [name, { type, optional: true }]));

/** It has the settings of WinRM too, which the stock engines pass over for SSH. */
export const CONNECTION_SCHEMA = blockSchema({
  attributes: {
    ...optional(STRING, "type host user password private_key certificate host_key agent_identity"),
    ...optional(STRING, "timeout script_path target_platform cacert"),
    ...optional(STRING, "proxy_scheme proxy_host proxy_user_name proxy_user_password"),
    ...optional(
      STRING,
      "bastion_host bastion_user bastion_password bastion_private_key bastion_certificate bastion_host_key",
    ),
    ...optional(NUMBER, "port proxy_port bastion_port"),
    ...optional(BOOL, "agent https insecure use_ntlm"),
  },
});

/** These are hidden whether or not they are marked as sensitive. */
export const CONNECTION_SECRETS = [
  "password",
  "private_key",
  "bastion_password",
  "bastion_private_key",
  "proxy_user_password",
];

export type ProvisionerKind = Readonly<{
  schema: BlockSchema;
  /** Exactly one of these settings must be given. */
  oneOf?: readonly string[];
  connects: boolean;
  run(config: Value, options: ProvisionerOptions): Promise<Outcome>;
}>;

/** The SSH library is loaded only here. */
const overSsh =
  (name: "runRemoteExec" | "runFile"): ProvisionerKind["run"] =>
  async (config, options) => {
    const remote = await import("./remote.js");
    try {
      await remote[name](config, options);
      return {};
    } catch (error) {
      return { error: options.signal?.aborted ? "It was interrupted." : messageOf(error) };
    }
  };

export const PROVISIONERS: Readonly<Record<ProvisionerType, ProvisionerKind>> = {
  "local-exec": { schema: LOCAL_EXEC_SCHEMA, connects: false, run: runLocalExec },
  "remote-exec": {
    schema: blockSchema({
      attributes: { ...optional(listType(STRING), "inline scripts"), ...optional(STRING, "script") },
    }),
    oneOf: ["inline", "script", "scripts"],
    connects: true,
    run: overSsh("runRemoteExec"),
  },
  file: {
    schema: blockSchema({
      attributes: { ...optional(STRING, "source content"), destination: { type: STRING, required: true } },
    }),
    oneOf: ["source", "content"],
    connects: true,
    run: overSsh("runFile"),
  },
};
