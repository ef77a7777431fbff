// Kubernetes, as three providers reach it.
import { textsField } from "../../config/json.js";
import type { Value } from "../../values/value.js";
import { textAt, textsAt } from "../attributes.js";
import type { AttributePath, Cloud, ErrorRule, Holders, Ids, Lookup, Types } from "../cloud.js";
import { kindOfType, KUBERNETES_LEFTOVERS } from "./kubernetes-leftovers.js";
import { kubeconfig, parseYaml } from "./kubernetes/kubeconfig.js";
import { CLUSTER_RELATIONS } from "./kubernetes/relations.js";

const ERRORS: readonly ErrorRule[] = [
  // A webhook that does not answer says "connection refused" too, though the cluster is there.
  {
    text: /failed calling webhook|conversion webhook for .{0,200} failed/,
    verdict: "transient",
    hint: "A webhook in the cluster does not answer. Restore it or delete its configuration, then run again.",
  },
  { text: /\bUnauthorized\b|asked for the client to provide credentials/, verdict: "expired" },
  { text: /admission webhook .{0,200} denied the request|is forbidden|x509: /, verdict: "final" },
  { text: /received too many requests/, verdict: "throttled" },
  // The client says this when the call's own time runs out; the server has asked for nothing.
  { text: /client rate limiter Wait/, verdict: "transient" },
  {
    text: /the object has been modified|etcdserver: |currently unable to handle the request|another operation \(install\/upgrade\/rollback\) is in progress/,
    verdict: "transient",
  },
  {
    text: /still exists|last state: 'Terminating'|Timed out when waiting for resource .{0,300} to be deleted/,
    verdict: "blocked",
    hint: "A finalizer may hold it. See what is left with kubectl describe, then run again.",
  },
];

const SETTINGS = ["host", "config_path", "config_paths", "config_context", "config_context_cluster"];
const ENVIRONMENT = ["KUBE_HOST", "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS", "KUBE_CTX", "KUBE_CTX_CLUSTER"];

const VARIABLES = /^KUBE_(?:HOST|USER|PASSWORD|TOKEN|TLS_SERVER_NAME|CLIENT_\w+_DATA|CLUSTER_CA_CERT_DATA)$/;

/** These change a part of an object, stand for none, or have theirs made again at once. */
const NOT_READ_BACK: Types = [
  "kubernetes_annotations",
  "kubernetes_certificate_signing_request*",
  "kubernetes_default_service_account*",
  "kubernetes_env",
  "kubernetes_labels",
  "kubernetes_node_taint",
  "kubernetes_token_request_v1",
  "kubernetes_*_data",
];

/** The provider's delete of these succeeds only once it has read "not found". */
const AWAITED: Types = [
  "cron_job",
  "deployment",
  "ingress",
  "job",
  "namespace",
  "persistent_volume",
  "persistent_volume_claim",
  "pod",
  "service",
  "stateful_set",
  "storage_class",
]
  .flatMap((name) => [`kubernetes_${name}`, `kubernetes_${name}_v1`])
  .concat("kubernetes_manifest");

/** No resource type shows an object's finalizers. */
function finalizersOf(type: string, value: Value): Lookup | undefined {
  const isManifest = type === "kubernetes_manifest";
  const kind = isManifest ? { apiVersion: "{manifest.apiVersion}", kind: "{manifest.kind}" } : kindOfType(type);
  const metadata = isManifest ? "manifest.metadata" : "metadata";
  const given = ["name", "namespace"].filter((name) => textAt(value, `${metadata}.${name}`));
  return (
    kind && {
      dataSource: "kubernetes_resource",
      arguments: {
        api_version: kind.apiVersion,
        kind: kind.kind,
        metadata: [Object.fromEntries(given.map((name) => [name, `{${metadata}.${name}}`]))],
      },
      results: "object.metadata.finalizers",
    }
  );
}

/** A read gives only a digest of the live object, and an import gives all of it. */
const finalizersByImport = (_: string, value: Value): Holders => ({
  importId: ["api_version", "kind", "name", "namespace"].flatMap((path) => textsAt(value, path)).join("//"),
  read: (imported) => textsField(parseYaml(textAt(imported, "yaml_body") ?? ""), "metadata", "finalizers"),
});

const heldBy = (finalizers: readonly string[]): string =>
  `It waits for these finalizers: ${finalizers.join(", ")}. See to their controllers, then run again.`;

const LOAD_BALANCERS = "load balancers with their security groups and DNS records";
const VOLUMES = "volumes";

/** An id is `namespace/name`, which objects of different kinds share, so none counts as held. */
const idsBy = (uid: AttributePath): Ids => ({ shape: /^$/, attributes: [], unique: (_, value) => textAt(value, uid) });

export const kubernetes: Cloud = {
  providers: ["kubernetes"],
  remote: true,
  endpoints: ["host"],
  probes: {
    name: "cluster",
    uid: "metadata.uid",
    dataSourceKey: { block: "metadata", attributes: ["name", "namespace"] },
    settings: SETTINGS,
    environment: ENVIRONMENT,
  },
  inputs: { environment: VARIABLES, connectionFile: kubeconfig() },
  lateDeletes: { types: ["kubernetes_*"], except: [...NOT_READ_BACK, ...AWAITED], holders: finalizersOf, hint: heldBy },
  errors: ERRORS,
  relations: CLUSTER_RELATIONS,
  ids: idsBy("metadata.uid"),
  fingerprints: [{ types: ["kubernetes_*"], path: "metadata.uid" }],
  leftovers: KUBERNETES_LEFTOVERS,
  seconds: { kubernetes_namespace: [1, 15], kubernetes_namespace_v1: [1, 15] },
  leavesOutside: [
    {
      types: ["kubernetes_service", "kubernetes_service_v1", "kubernetes_ingress*", "kubernetes_manifest"],
      what: LOAD_BALANCERS,
    },
    { types: ["kubernetes_persistent_volume*", "kubernetes_stateful_set*", "kubernetes_manifest"], what: VOLUMES },
  ],
};

export const helm: Cloud = {
  providers: ["helm"],
  remote: true,
  endpoints: ["kubernetes.host"],
  // A release has no uid. The second at which it was first installed serves as one.
  probes: { name: "cluster", uid: "metadata.first_deployed", settings: ["kubernetes"], environment: ENVIRONMENT },
  absenceCheck: { types: ["helm_release"], importId: ["namespace", "name"], gone: /release:? not found/ },
  inputs: { environment: VARIABLES, connectionFile: kubeconfig("kubernetes.") },
  erasesRecord: {
    types: ["helm_release"],
    hint:
      "Helm no longer has a record of the release, and so cannot tell which of its objects are left. Find them with " +
      "kubectl, by their annotation meta.helm.sh/release-name, and delete them.",
  },
  failedCreates: { types: ["helm_release"], says: /was created but has a failed status/ },
  errors: ERRORS,
  relations: CLUSTER_RELATIONS,
  seconds: { helm_release: [60, 20] },
  leavesOutside: [
    { types: ["helm_release"], what: LOAD_BALANCERS },
    { types: ["helm_release"], what: VOLUMES },
  ],
};

export const kubectl: Cloud = {
  providers: ["kubectl"],
  remote: true,
  endpoints: ["host"],
  probes: {
    name: "cluster",
    uid: "live_uid",
    settings: SETTINGS,
    environment: [...ENVIRONMENT, "KUBECONFIG", "KUBE_CONFIG"],
  },
  inputs: {
    environment: VARIABLES,
    connectionFile: kubeconfig("", (env) => env.KUBE_CONFIG || env.KUBECONFIG || "~/.kube/config"),
  },
  lateDeletes: { types: ["kubectl_manifest"], holders: finalizersByImport, hint: heldBy },
  errors: ERRORS,
  relations: CLUSTER_RELATIONS,
  ids: idsBy("live_uid"),
  fingerprints: [{ types: ["kubectl_manifest"], path: "live_uid" }],
  leavesOutside: [
    { types: ["kubectl_manifest"], what: LOAD_BALANCERS },
    { types: ["kubectl_manifest"], what: VOLUMES },
  ],
};
