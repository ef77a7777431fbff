// How Kubernetes objects outside state are found, and which of them may be swept. A tag is a label.
import type { Value } from "../../values/value.js";
import { textAt, textMapAt, textsAt, textsOf, valuesAt } from "../attributes.js";
import type { Types } from "../cloud.js";
import type { Leftovers, Query, Sighting, Tags, Trail } from "../leftovers.js";
import { stem } from "./kubernetes/objects.js";

type Kind = Readonly<{ apiVersion: string; kind: string; type: string; isNamespaced: boolean }>;

const kinds = (apiVersion: string, isNamespaced: boolean, types: Readonly<Record<string, string>>): Kind[] =>
  Object.entries(types).map(([kind, type]) => ({ apiVersion, kind, type: `kubernetes_${type}`, isNamespaced }));

const KINDS: readonly Kind[] = [
  ...kinds("v1", true, {
    ConfigMap: "config_map_v1",
    LimitRange: "limit_range_v1",
    PersistentVolumeClaim: "persistent_volume_claim_v1",
    Pod: "pod_v1",
    ResourceQuota: "resource_quota_v1",
    Secret: "secret_v1",
    Service: "service_v1",
    ServiceAccount: "service_account_v1",
  }),
  ...kinds("v1", false, { Namespace: "namespace_v1", PersistentVolume: "persistent_volume_v1" }),
  ...kinds("apps/v1", true, {
    DaemonSet: "daemon_set_v1",
    Deployment: "deployment_v1",
    StatefulSet: "stateful_set_v1",
  }),
  ...kinds("autoscaling/v2", true, { HorizontalPodAutoscaler: "horizontal_pod_autoscaler_v2" }),
  ...kinds("batch/v1", true, { CronJob: "cron_job_v1", Job: "job_v1" }),
  ...kinds("networking.k8s.io/v1", true, { Ingress: "ingress_v1", NetworkPolicy: "network_policy_v1" }),
  ...kinds("policy/v1", true, { PodDisruptionBudget: "pod_disruption_budget_v1" }),
  ...kinds("rbac.authorization.k8s.io/v1", true, { Role: "role_v1", RoleBinding: "role_binding_v1" }),
  ...kinds("rbac.authorization.k8s.io/v1", false, {
    ClusterRole: "cluster_role_v1",
    ClusterRoleBinding: "cluster_role_binding_v1",
  }),
  ...kinds("admissionregistration.k8s.io/v1", false, {
    MutatingWebhookConfiguration: "mutating_webhook_configuration_v1",
    ValidatingWebhookConfiguration: "validating_webhook_configuration_v1",
  }),
  ...kinds("scheduling.k8s.io/v1", false, { PriorityClass: "priority_class_v1" }),
  ...kinds("storage.k8s.io/v1", false, { StorageClass: "storage_class_v1" }),
];

const KINDS_BY_STEM = new Map(KINDS.map((kind) => [stem(kind.kind), kind]));

export const kindOfType = (type: string): Kind | undefined => KINDS_BY_STEM.get(stem(type));

function objectOf(kind: Kind, metadata: Value | undefined): Sighting | undefined {
  const name = metadata && textAt(metadata, "name");
  if (!metadata || name === undefined) return undefined;
  const id = kind.isNamespaced ? `${textAt(metadata, "namespace") ?? "default"}/${name}` : name;
  return { types: [kind.type], id };
}

function locate(type: string, value: Value): Sighting | undefined {
  const isManifest = type === "kubernetes_manifest";
  const kind = KINDS_BY_STEM.get(stem(isManifest ? (textAt(value, "manifest.kind") ?? "") : type));
  if (!kind || (isManifest && textAt(value, "manifest.apiVersion") !== kind.apiVersion)) return undefined;
  return objectOf(kind, valuesAt(value, isManifest ? "manifest.metadata" : "metadata")[0]);
}

const THE_PLATFORM_S = /^(?:ConfigMap kube-root-ca\.crt|ServiceAccount default|Namespace (?:default|kube-.*))$/;

/** An owner takes its objects along, and makes them again while it lives. */
function isPart({ kind }: Kind, item: Value): boolean {
  return (
    textAt(item, "metadata.ownerReferences.uid") !== undefined ||
    THE_PLATFORM_S.test(`${kind} ${textAt(item, "metadata.name")}`)
  );
}

/** The data source lists one namespace at a time. */
const NAMESPACES: Query = {
  kind: "data",
  finds: "namespaces",
  dataSource: "kubernetes_all_namespaces",
  arguments: {},
  results: "namespaces",
  sight: (item) => textsOf([item]).map((id) => ({ types: [], id }))[0],
};

function objects(
  kind: Kind,
  given: Readonly<{ namespace?: string; label_selector?: string }>,
  accepts: (name: string) => boolean = () => true,
): Query {
  return {
    kind: "data",
    finds: kind.type,
    dataSource: "kubernetes_resources",
    arguments: { api_version: kind.apiVersion, kind: kind.kind, ...given },
    forEach: kind.isNamespaced && given.namespace === undefined ? { argument: "namespace", of: NAMESPACES } : undefined,
    results: "objects",
    sight(item) {
      if (isPart(kind, item) || !accepts(textAt(item, "metadata.name") ?? "")) return undefined;
      const object = objectOf(kind, valuesAt(item, "metadata")[0]);
      return object && { ...object, tags: textMapAt(item, "metadata.labels") };
    },
  };
}

/** No object has a label with other characters, and they would change what a selector means. */
const LABEL = /^[\w./-]*$/;

function byTags(tags: Tags): Query[] {
  const labels = Object.entries(tags);
  if (!labels.flat().every((text) => LABEL.test(text))) return [];
  const selector = labels.map(([key, value]) => `${key}=${value}`).join(",");
  return KINDS.map((kind) => objects(kind, { label_selector: selector }));
}

/** A set's claims are named after a template, the set, and a pod's number. */
function claimsOf(namespace: string | undefined, name: string | undefined, templates: readonly string[]): Query[] {
  const claim = KINDS_BY_STEM.get("persistentvolumeclaim");
  if (!claim || name === undefined || templates.length === 0) return [];
  const stems = templates.map((template) => `${template}-${name}`);
  const isOurs = (found: string): boolean => /-\d+$/.test(found) && stems.includes(found.replace(/-\d+$/, ""));
  return [objects(claim, { namespace: namespace ?? "default" }, isOurs)];
}

const claimsTrail = (from: Types, metadata: string, templates: string): Trail => ({
  from,
  evidence: "made",
  reads: [`${metadata}.namespace`, `${metadata}.name`, templates],
  queries: (set) =>
    claimsOf(textAt(set, `${metadata}.namespace`), textAt(set, `${metadata}.name`), textsAt(set, templates)),
});

const IDLE = [
  "config_map",
  "limit_range",
  "network_policy",
  "resource_quota",
  "role",
  "role_binding",
  "service_account",
];
const IDLE_TYPES = IDLE.map((name) => `kubernetes_${name}_v1`);

export const KUBERNETES_LEFTOVERS: Leftovers = {
  types: KINDS.map(({ type }) => type),
  neverSearched: {
    what: "custom resources",
    why: `rewild looks only for ${KINDS.length} built-in kinds, so any object of another kind may be left`,
  },
  tagsOf: (value) => ({ ...textMapAt(value, "manifest.metadata.labels"), ...textMapAt(value, "metadata.labels") }),
  tagsHiddenBy: "ignore_labels",
  byTags,
  trails: [
    claimsTrail(["kubernetes_stateful_set*"], "metadata", "spec.volume_claim_template.metadata.name"),
    claimsTrail(["kubernetes_manifest"], "manifest.metadata", "manifest.spec.volumeClaimTemplates.metadata.name"),
    {
      from: ["kubernetes_namespace", "kubernetes_namespace_v1"],
      evidence: "inside",
      takesAlong: true,
      reads: ["metadata.name"],
      queries: (owner) =>
        textsAt(owner, "metadata.name").flatMap((namespace) =>
          KINDS.filter(({ isNamespaced }) => isNamespaced).map((kind) => objects(kind, { namespace })),
        ),
    },
  ],
  again: {
    reads: [
      ...["metadata", "manifest.metadata"].flatMap((path) => [`${path}.name`, `${path}.namespace`]),
      "manifest.kind",
      "manifest.apiVersion",
    ],
    locate,
  },
  madeBy: locate,
  gone: /" not found|could not find the requested resource/,
  names: (type, value) =>
    [locate(type, value)].flatMap((object) => (object ? `${object.types.join()} ${object.id}` : [])),
  isIdle: Object.fromEntries(IDLE_TYPES.map((type) => [type, () => true])),
  shared: IDLE_TYPES,
  running: [
    "kubernetes_*job_v1",
    "kubernetes_daemon_set_v1",
    "kubernetes_deployment_v1",
    "kubernetes_pod_v1",
    "kubernetes_stateful_set_v1",
  ],
  holdingData: ["kubernetes_persistent_volume*", "kubernetes_secret_v1"],
  claims: /^(?:app\.kubernetes\.io\/managed-by|argocd\.argoproj\.io\/instance|\w+\.toolkit\.fluxcd\.io\/name|owner)$/,
  place: {
    cluster: {
      dataSource: "kubernetes_namespace_v1",
      arguments: { metadata: [{ name: "kube-system" }] },
      results: "metadata.uid",
    },
  },
};
