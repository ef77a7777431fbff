// Oracle Cloud Infrastructure.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../config/files.js";
import type { Value } from "../../values/value.js";
import { textAt } from "../attributes.js";
import { INDEPENDENT, recordedIn, UNRECORDED, type Cloud, type Placement, type RecordedObject } from "../cloud.js";

/** Ids and settings may give a region by its key. */
const REGION_KEYS: Readonly<Record<string, string>> = {
  aga: "us-saltlake-2",
  ams: "eu-amsterdam-1",
  arn: "eu-stockholm-1",
  auh: "me-abudhabi-1",
  bog: "sa-bogota-1",
  bom: "ap-mumbai-1",
  brs: "uk-gov-cardiff-1",
  cdg: "eu-paris-1",
  cwl: "uk-cardiff-1",
  dxb: "me-dubai-1",
  fra: "eu-frankfurt-1",
  gru: "sa-saopaulo-1",
  hsg: "ap-batam-1",
  hyd: "ap-hyderabad-1",
  iad: "us-ashburn-1",
  icn: "ap-seoul-1",
  jbp: "ap-kulai-2",
  jed: "me-jeddah-1",
  jnb: "af-johannesburg-1",
  kix: "ap-osaka-1",
  lej: "af-casablanca-1",
  lfi: "us-langley-1",
  lhr: "uk-london-1",
  lin: "eu-milan-1",
  ltn: "uk-gov-london-1",
  luf: "us-luke-1",
  mad: "eu-madrid-1",
  mel: "ap-melbourne-1",
  mrs: "eu-marseille-1",
  mty: "mx-monterrey-1",
  mtz: "il-jerusalem-1",
  nrq: "eu-turin-1",
  nrt: "ap-tokyo-1",
  onm: "ap-delhi-1",
  ord: "us-chicago-1",
  orf: "eu-madrid-3",
  phx: "us-phoenix-1",
  pia: "us-gov-chicago-1",
  qro: "mx-queretaro-1",
  ric: "us-gov-ashburn-1",
  ruh: "me-riyadh-1",
  scl: "sa-santiago-1",
  sin: "ap-singapore-1",
  sjc: "us-sanjose-1",
  str: "eu-frankfurt-2",
  syd: "ap-sydney-1",
  tus: "us-gov-phoenix-1",
  vap: "sa-valparaiso-1",
  vcp: "sa-vinhedo-1",
  vll: "eu-madrid-2",
  xsp: "ap-singapore-2",
  yny: "ap-chuncheon-1",
  yul: "ca-montreal-1",
  yyz: "ca-toronto-1",
  zrh: "eu-zurich-1",
};

/** Nothing for a key that is not listed, since it cannot be compared with a name. */
function regionName(text: string | undefined): string | undefined {
  const region = text?.toLowerCase();
  return region?.includes("-") ? region : REGION_KEYS[region ?? ""];
}

/** `ocid1.TYPE.REALM.REGION.UNIQUE`; a global object's region is empty. */
const OCID = /^ocid1\.[^.]+\.[^.]+\.([^.]*)\./;

function placeInRegion(object: RecordedObject): Placement {
  if (object.type.startsWith("oci_identity_") || object.text("management_endpoint")) return INDEPENDENT;
  const own = object.type === "oci_objectstorage_bucket" ? object.text("bucket_id") : object.text("id");
  const region = OCID.exec(own ?? "")?.[1];
  if (region === undefined) return UNRECORDED;
  return region === "" ? INDEPENDENT : recordedIn(regionName(region));
}

function regionInProfile(profile: string, env: Environment): string | undefined {
  const home = env.TF_HOME_OVERRIDE || env.HOME || env.USERPROFILE;
  if (!home) return undefined;
  let text: string;
  try {
    text = readFileSync(join(home, ".oci", "config"), "utf8");
  } catch {
    // The region is then unproved.
    return undefined;
  }
  const sections = text.split(/^\s*\[/m);
  const regionOf = (name: string): string | undefined =>
    /^\s*region\s*=\s*(\S+)/m.exec(sections.find((section) => section.startsWith(`${name}]`)) ?? "")?.[1];
  return regionOf(profile) ?? regionOf("DEFAULT");
}

/** The provider has no data source that tells, so this looks where the provider does, in the same order. */
function signedInRegion(settings: Value, env: Environment): string | undefined {
  const setting = (name: string): string | undefined =>
    [textAt(settings, name), env[`TF_VAR_${name}`], env[`OCI_${name.toUpperCase()}`]].find(Boolean);
  return regionName(setting("region") ?? regionInProfile(setting("config_file_profile") ?? "DEFAULT", env));
}

export const oci: Cloud = {
  providers: ["oci"],
  remote: true,
  dimensions: [
    {
      name: "region",
      place: placeInRegion,
      signedIn: signedInRegion,
      settings: ["region", "config_file_profile"],
      environment: ["TF_VAR_region", "OCI_REGION", "TF_VAR_config_file_profile", "OCI_CONFIG_FILE_PROFILE"],
      followedBy: "region",
    },
  ],
  inputs: {
    environment:
      /^(?:OCI|TF_VAR)_(?:auth|region|(?:tenancy|user)_ocid|fingerprint|private_key\w*|config_file_profile)$/i,
    files: ["~/.oci/config"],
    // Another tenancy is told that it is "not authorized or not found", and no id names its tenancy.
    hasNoOwner: true,
    madeUpId: /^ocid1\.(?!tenancy)/,
  },
  servers: ["oci_containerengine_cluster", "oci_mysql_mysql_db_system", "oci_psql_db_system"],
  errorCode: /\b[45]\d\d-([A-Za-z]+)/,
  errors: [
    { codes: ["NotAuthenticated"], verdict: "expired" },
    {
      codes: ["NotAuthorized", "NotAuthorizedOrNotFound", "NotAuthorizedOrResourceAlreadyExists"],
      verdict: "final",
      hint: "Check that a policy lets this user do this in the compartment, then run again.",
    },
    {
      codes: ["NotAllowed"],
      verdict: "final",
      hint: "Set the provider's region to the tenancy's home region, then run again.",
    },
    { codes: ["BucketNotEmpty"], verdict: "final", hint: "Empty the bucket, then run again." },
    { codes: ["TooManyRequests"], verdict: "throttled" },
    {
      codes: ["Conflict", "IncorrectState", "InvalidParameter", "PreconditionFailed"],
      text: /in use|associated with|references|attached/,
      verdict: "blocked",
    },
    {
      codes: [
        "IncorrectState",
        "ExternalServerIncorrectState",
        "Conflict",
        "LockConflict",
        "InternalServerError",
        "ServiceUnavailable",
      ],
      verdict: "transient",
    },
    { codes: ["InvalidParameter", "MissingParameter", "CannotParseRequest", "MethodNotAllowed"], verdict: "final" },
  ],
  blockersNamed: {
    after: /associated with|references|in use by|attached to/,
    id: /ocid1\.[\w.-]*\w/g,
  },
  // Left alone, the provider retries a conflict for up to ten minutes inside one call.
  retriesOffBy: "disable_auto_retries",
  ids: {
    shape: /^ocid1\./,
    attributes: ["id"],
    borrowed: ["oci_core_default_*"],
    backReferences: {
      "oci_*": ["freeform_tags", "defined_tags"],
      oci_core_vcn: ["default_dhcp_options_id", "default_route_table_id", "default_security_list_id"],
    },
    unique: (_, value) => /^ocid1\..*/.exec(textAt(value, "id") ?? "")?.[0],
  },
  guards: [
    {
      kind: "switch",
      types: ["oci_load_balancer", "oci_load_balancer_load_balancer"],
      attribute: "is_delete_protection_enabled",
      on: true,
      off: false,
      inCloud: true,
    },
    {
      kind: "switch",
      types: ["oci_mysql_mysql_db_system"],
      attribute: "deletion_policy.is_delete_protected",
      on: true,
      off: false,
      inCloud: true,
    },
    {
      kind: "switch",
      types: ["oci_mysql_replica"],
      attribute: "is_delete_protected",
      on: true,
      off: false,
      inCloud: true,
    },
  ],
  supports: [
    {
      how: "a cluster's nodes outlast what runs on them",
      supporters: {
        oci_containerengine_node_pool: ["cluster_id"],
        oci_containerengine_virtual_node_pool: ["cluster_id"],
      },
      hosts: { oci_containerengine_cluster: ["id"] },
    },
    {
      how: "a subnet's route out outlasts what runs in it",
      supporters: { oci_core_route_table_attachment: ["subnet_id"] },
      users: {
        oci_core_instance: ["create_vnic_details.subnet_id"],
        oci_containerengine_node_pool: ["node_config_details.placement_configs.subnet_id"],
      },
    },
  ],
  seconds: {
    oci_containerengine_cluster: [480, 300],
    oci_containerengine_node_pool: [240, 240],
    oci_core_instance: [60, 90],
    oci_database_autonomous_database: [180, 90],
    oci_mysql_mysql_db_system: [900, 400],
  },
};
