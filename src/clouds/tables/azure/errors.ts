// Resource Manager's error codes, and the provider's own retries as its debug log shows them.
import type { LogEntry } from "../../../providers/provider.js";
import type { ErrorRule, LogEvent } from "../../cloud.js";

export const ERRORS: readonly ErrorRule[] = [
  { codes: ["ExpiredAuthenticationToken", "AADSTS700024", "AADSTS700082", "AADSTS70043"], verdict: "expired" },
  { codes: ["ScopeLocked"], verdict: "final", hint: "Remove the management lock, then run again." },
  {
    codes: [
      "AuthorizationFailed",
      "LinkedAuthorizationFailed",
      "AuthorizationPermissionMismatch",
      "AuthorizationFailure",
      "InvalidAuthenticationToken",
      "InvalidAuthenticationTokenTenant",
      "ForbiddenByRbac",
    ],
    verdict: "final",
    hint: "Give the signed-in identity a role that allows this, then run again.",
  },
  {
    codes: ["RequestDisallowedByPolicy", "DenyAssignmentAuthorizationFailed"],
    verdict: "final",
    hint: "A policy or a deny assignment forbids this. Have it lifted, then run again.",
  },
  {
    codes: ["ReadOnlyDisabledSubscription", "SubscriptionNotFound", "MissingSubscriptionRegistration"],
    verdict: "final",
  },
  {
    codes: ["InUseSubnetCannotBeDeleted"],
    text: /serviceAssociationLinks/i,
    verdict: "blocked",
    hint: "A service that the subnet was delegated to still has a link in it. Remove that service's integration, then run again.",
  },
  {
    codes: [
      "NicInUse",
      "NicInUseWithPrivateEndpoint",
      "NicReservedForAnotherVm",
      "InUseSubnetCannotBeDeleted",
      "InUseSubnetCannotBeUpdated",
      "InUseNetworkSecurityGroupCannotBeDeleted",
      "InUseRouteTableCannotBeDeleted",
      "PublicIPAddressCannotBeDeleted",
      "PublicIPAddressInUse",
      "InUsePublicIpPrefixCannotBeDeleted",
      "LoadBalancerInUseByVirtualMachineScaleSet",
      "CannotDeleteResource",
      "CannotRemoveRuleUsedByProbeUsedByVMSS",
      "PrivateLinkServiceWithPrivateEndpointConnectionsCannotBeDeleted",
      "RoleDefinitionHasAssignments",
      "ManagedEnvironmentHasContainerApps",
      "ManagedEnvironmentHasContainerAppsJobs",
      "ResourceGroupDeletionBlocked",
    ],
    verdict: "blocked",
  },
  // Resource Manager names most other refusals after one of these patterns.
  { text: /\bInUse\w+CannotBe\w+|\b[A-Z]\w+InUse(?:By\w+)?\b|\bCannotDelete[A-Z]\w+/, verdict: "blocked" },
  {
    text: /still contains Resources|cannot be deleted (?:because|since|as) it (?:is (?:still )?(?:in use|being used|referenced)|has web app)/i,
    verdict: "blocked",
  },
  {
    codes: ["OperationNotAllowed"],
    text: /attached to|in use|being used|contains VMs|referenced/i,
    verdict: "blocked",
  },
  {
    codes: ["PodDrainFailure"],
    verdict: "blocked",
    hint: "A pod disruption budget keeps a node from draining. Relax or delete it, then run again.",
  },
  { codes: ["OperationNotAllowed"], text: /too many requests/i, verdict: "throttled" },
  { codes: ["OperationNotAllowed"], text: /quota|at least one agent pool/i, verdict: "final" },
  // Azure also sends RetryableError with the status 429, which is then no request to slow down.
  {
    codes: [
      "AnotherOperationInProgress",
      "OperationNotAllowed",
      "OperationPreempted",
      "AKSOperationPreempted",
      "AKSOperationPreemptedByDelete",
      "RetryableError",
      "ReferencedResourceNotProvisioned",
      "CanceledAndSupersededDueToAnotherOperation",
      "ConflictingConcurrentWriteNotAllowed",
      "ConflictingServerOperation",
      "ConcurrentFederatedIdentityCredentialsWritesForSingleManagedIdentity",
      "FirewallPolicyUpdateNotAllowedWhenUpdatingOrDeleting",
      "ServerIsBusy",
      "ServerBusy",
      "ServiceBusy",
      "StorageAccountOperationInProgress",
      "RequestConflict",
      "ResourceGroupBeingDeleted",
      "ResourceGroupDeletionTimeout",
      "ResourcesBeingMoved",
      "InternalServerError",
      "InternalOperationError",
      "InternalExecutionError",
      "ServiceUnavailable",
      "GatewayTimeout",
      "ServerTimeout",
    ],
    verdict: "transient",
  },
  {
    codes: ["TooManyRequests", "SubscriptionRequestsThrottled", "TenantRequestsThrottled", "ResourceRequestsThrottled"],
    verdict: "throttled",
  },
  { codes: ["Canceled"], text: /by a later operation/, verdict: "transient" },
  { codes: ["Conflict"], text: /in progress|try again|another operation/i, verdict: "transient" },
  {
    codes: [
      "InvalidParameter",
      "InvalidRequestFormat",
      "InvalidRequestContent",
      "InvalidResourceName",
      "InvalidApiVersionParameter",
      "NoRegisteredProviderFound",
    ],
    verdict: "final",
  },
];

/** The provider's HTTP client retries some statuses for many minutes, and logs a response only once it stops. */
export function readLog(entry: LogEntry): LogEvent | undefined {
  const message = entry["@message"];
  if (typeof message !== "string") return undefined;
  const [, method, status] = /\b(DELETE|PUT|PATCH) \S+ \(status: (\d+)\): retrying/.exec(message) ?? [];
  if (method !== undefined) return { kind: "refused", text: `Azure keeps answering ${method} with status ${status}` };
  return message.includes("AzureRM Response for ") ? { kind: "accepted" } : undefined;
}
