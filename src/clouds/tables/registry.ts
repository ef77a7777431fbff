import { isMock, providerType, type ProviderSource } from "../../addresses/provider.js";
import type { Cloud } from "../cloud.js";
import { aws } from "./aws/aws.js";
import { azapi, azure } from "./azure/azure.js";
import { mysql, postgresql } from "./databases.js";
import { google } from "./google.js";
import { helm, kubectl, kubernetes } from "./kubernetes.js";
import { oci } from "./oci.js";
import { stateOnly, time } from "./state-only.js";

export const CLOUDS: readonly Cloud[] = [
  aws,
  azure,
  azapi,
  google,
  oci,
  kubernetes,
  helm,
  kubectl,
  postgresql,
  mysql,
  time,
  stateOnly,
];

export const CLOUD_BY_PROVIDER = new Map(
  CLOUDS.flatMap((cloud) => cloud.providers.map((name) => [name, cloud] as const)),
);

/** Goes by the provider's name alone, so that a fork or a private mirror is known too. */
export function cloudOf(source: ProviderSource): Cloud | undefined {
  return isMock(source) ? stateOnly : CLOUD_BY_PROVIDER.get(providerType(source));
}
