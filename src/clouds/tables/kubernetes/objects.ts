// One view of a Kubernetes object, whichever provider and resource type it comes through.
import { isMapping, objectValue, stringValue, type Value } from "../../../values/value.js";
import { textAt, textsAt } from "../../attributes.js";

/** The built-in kinds that have a resource type, or are looked for in a namespace, by their API version. */
export const NAMESPACED_KINDS: Readonly<Record<string, readonly string[]>> = {
  v1: [
    "ConfigMap",
    "Endpoints",
    "LimitRange",
    "PersistentVolumeClaim",
    "Pod",
    "ReplicationController",
    "ResourceQuota",
    "Secret",
    "Service",
    "ServiceAccount",
  ],
  "apps/v1": ["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"],
  "autoscaling/v1": ["HorizontalPodAutoscaler"],
  "batch/v1": ["CronJob", "Job"],
  "discovery.k8s.io/v1": ["EndpointSlice"],
  "networking.k8s.io/v1": ["Ingress", "NetworkPolicy"],
  "policy/v1": ["PodDisruptionBudget"],
  "rbac.authorization.k8s.io/v1": ["Role", "RoleBinding"],
};

const CLUSTER_KINDS = [
  "APIService",
  "CertificateSigningRequest",
  "ClusterRole",
  "ClusterRoleBinding",
  "CSIDriver",
  "CustomResourceDefinition",
  "IngressClass",
  "MutatingWebhookConfiguration",
  "Namespace",
  "PersistentVolume",
  "PriorityClass",
  "RuntimeClass",
  "StorageClass",
  "ValidatingAdmissionPolicy",
  "ValidatingWebhookConfiguration",
];

/** Other groups under k8s.io, such as the Gateway API's, come from definitions. */
const BUILT_IN_GROUP =
  /^(?:[^.]*|(?:admissionregistration|apiextensions|apiregistration|authentication|authorization|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage|storagemigration)\.k8s\.io)$/;

/** The same for `kubernetes_daemonset`, `kubernetes_daemon_set_v1` and the kind `DaemonSet`. */
export const stem = (name: string): string => name.replace(/^kubernetes_|_v\d\w*$|_/g, "").toLowerCase();

const KINDS_BY_STEM = new Map(
  [...Object.values(NAMESPACED_KINDS).flat(), ...CLUSTER_KINDS].map((kind) => [stem(kind), kind]),
);

/** A Helm release counts as one more kind. No kind of Kubernetes has a space in it. */
export const RELEASE = "Helm release";

export const groupOf = (apiVersion = ""): string => apiVersion.split("/").slice(0, -1).join();

/** `Secret`, or `Widget.example.com` for a custom resource. */
export function qualified(kind: string, group: string): string {
  return BUILT_IN_GROUP.test(group) ? kind : `${kind}.${group}`;
}

/** `Secret shop/login` */
export function nameOf(kind: string, namespace: string | undefined, name: string): string {
  return namespace === undefined ? `${kind} ${name}` : `${kind} ${namespace}/${name}`;
}

export type ClusterObject = Readonly<{
  /** As `qualified` gives it. None for a resource that only changes, or asks for, part of another object. */
  kind?: string;
  namespace?: string;
  name?: string;
  /** The texts at a path as the API spells it, or at `typed` where a resource type spells it otherwise. */
  at: (path: string, typed?: string) => readonly string[];
  /** Where the object's own fields begin. */
  body: Value;
  isManifest: boolean;
}>;

const snakeCase = (path: string): string => path.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

function viewOf(kind: string | undefined, body: Value, isManifest: boolean): ClusterObject {
  const isClusterWide = kind !== undefined && CLUSTER_KINDS.includes(kind);
  return {
    kind,
    namespace: isClusterWide ? undefined : textAt(body, "metadata.namespace"),
    name: textAt(body, "metadata.name"),
    at: (path, typed) => textsAt(body, isManifest ? path : (typed ?? snakeCase(path))),
    body,
    isManifest,
  };
}

/** For an object as the API gives it. */
export function fromManifest(manifest: Value): ClusterObject {
  const kind = textAt(manifest, "kind");
  return viewOf(kind && qualified(kind, groupOf(textAt(manifest, "apiVersion"))), manifest, true);
}

/** `object` is what the cluster last said. Before a create only `manifest` is known, and an import has none. */
export function manifestOf(value: Value): Value {
  const sides = isMapping(value) ? [value.entries.get("object"), value.entries.get("manifest")] : [];
  return sides.find((side) => side && textAt(side, "metadata.name") !== undefined) ?? value;
}

/** For types that give no more than a name and a namespace, at their top level. */
function fromFlat(kind: string | undefined, value: Value): ClusterObject {
  const metadata = ["name", "namespace"].map((name) => [name, stringValue(textAt(value, name) ?? "")] as const);
  return viewOf(kind, objectValue(new Map([["metadata", objectValue(new Map(metadata))]])), true);
}

const views = new WeakMap<Value, ClusterObject>();

function describe(type: string, value: Value): ClusterObject {
  if (type === "kubernetes_manifest") return fromManifest(manifestOf(value));
  if (type === "helm_release") return fromFlat(RELEASE, value);
  if (type !== "kubectl_manifest") return viewOf(KINDS_BY_STEM.get(stem(type)), value, false);
  const kind = textAt(value, "kind");
  return fromFlat(kind && qualified(kind, groupOf(textAt(value, "api_version"))), value);
}

/** Every rule asks about every object, so the view is made once. */
export function clusterObject(type: string, value: Value): ClusterObject {
  if (!isMapping(value)) return describe(type, value);
  const view = views.get(value) ?? describe(type, value);
  views.set(value, view);
  return view;
}

export function ownName({ kind, namespace, name }: ClusterObject): string[] {
  return kind === undefined || name === undefined ? [] : [nameOf(kind, namespace, name)];
}

/** What a definition defines, as `qualified` gives it. */
export function definedBy({ kind, at }: ClusterObject): string[] {
  return kind === "CustomResourceDefinition" ? at("spec.names.kind").map((one) => `${one}.${at("spec.group")[0]}`) : [];
}

export const isCustom = ({ kind }: ClusterObject): boolean => kind?.includes(".") === true;
