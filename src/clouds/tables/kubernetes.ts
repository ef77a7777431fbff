// Kubernetes, as three providers reach it.
import { textAt } from "../attributes.js";
import type { AttributePath, Cloud, ErrorRule, Ids } from "../cloud.js";
import { KUBERNETES_LEFTOVERS } from "./kubernetes-leftovers.js";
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
  errors: ERRORS,
  relations: CLUSTER_RELATIONS,
  ids: idsBy("live_uid"),
  fingerprints: [{ types: ["kubectl_manifest"], path: "live_uid" }],
  leavesOutside: [
    { types: ["kubectl_manifest"], what: LOAD_BALANCERS },
    { types: ["kubectl_manifest"], what: VOLUMES },
  ],
};
