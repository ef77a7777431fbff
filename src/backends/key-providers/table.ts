// The key providers of state encryption that ask a service. They are here since they sign in as the backends do.
import type { KeyProviders, KeyService } from "../../state/service-key.js";
import type { BlockSchema } from "../../values/schema.js";
import type { BackendContext } from "../backend.js";
import type { Calls } from "../remote.js";
import type { Settings } from "../settings.js";

/** `calls` hides the secrets that it is told of. */
export type KeyProvider = Readonly<{
  schema: BlockSchema;
  open(settings: Settings, context: BackendContext, calls: Calls): KeyService | Promise<KeyService>;
}>;

const LOADERS: Readonly<Record<string, () => Promise<Readonly<{ provider: KeyProvider }>>>> = {
  aws_kms: () => import("./aws.js"),
  azure_vault: () => import("./azure.js"),
  external: () => import("./external.js"),
  gcp_kms: () => import("./google.js"),
  openbao: () => import("./openbao.js"),
};

export function keyProviders(context: BackendContext): KeyProviders {
  return new Map(
    Object.entries(LOADERS).map(([type, load]) => [
      type,
      async () => (await import("./service.js")).define(type, (await load()).provider, context),
    ]),
  );
}
