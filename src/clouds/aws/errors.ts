// AWS's error codes, as errors and the provider's debug log show them.
import type { LogEntry } from "../../providers/provider.js";
import type { ErrorRule, LogEvent } from "../cloud.js";

const UNPROTECT = "Run again with -unprotect for this address.";

export const ERRORS: readonly ErrorRule[] = [
  {
    codes: ["ExpiredToken", "ExpiredTokenException", "RequestExpired", "TokenRefreshRequired"],
    verdict: "expired",
    hint: "Sign in again, then run again.",
  },
  {
    text: /SSO (?:session|token) (?:has|is) expired|failed to refresh cached credentials/,
    verdict: "expired",
    hint: "Sign in again, then run again.",
  },
  // EC2 sends this for an address that is still associated, and an interface that a service owns.
  { codes: ["AuthFailure"], text: /permission to access the specified resource/, verdict: "blocked" },
  {
    codes: [
      "AccessDenied",
      "AccessDeniedException",
      "UnauthorizedOperation",
      "AuthorizationError",
      "AuthFailure",
      "InvalidClientTokenId",
      "UnrecognizedClientException",
      "SignatureDoesNotMatch",
      "InvalidAccessKeyId",
      "OptInRequired",
    ],
    verdict: "final",
    hint: "Sign in with a role that may do this, or have the policy that denies it changed. Then run again.",
  },
  {
    text: /deletion ?protection|termination ?protection|disableApi(?:Termination|Stop)|protected against deletion|Cannot delete protected/i,
    verdict: "final",
    hint: UNPROTECT,
  },
  {
    text: /final_snapshot_identifier is required|FinalSnapshotIdentifier is required/i,
    verdict: "final",
    hint: "Set final_snapshot_identifier, or skip_final_snapshot = true.",
  },
  {
    codes: [
      "DBSnapshotAlreadyExists",
      "DBClusterSnapshotAlreadyExistsFault",
      "ClusterSnapshotAlreadyExists",
      "SnapshotAlreadyExistsFault",
    ],
    verdict: "final",
    hint: "A snapshot has the final snapshot's name already. Apply another name, or delete that snapshot.",
  },
  {
    codes: ["BucketNotEmpty", "RepositoryNotEmptyException", "HostedZoneNotEmpty"],
    verdict: "final",
    hint: "Empty it, old versions included, or run again with -unprotect for this address to delete the contents too.",
  },
  {
    codes: [
      "Throttling",
      "ThrottlingException",
      "ThrottledException",
      "RequestLimitExceeded",
      "RequestThrottled",
      "RequestThrottledException",
      "TooManyRequestsException",
      "ProvisionedThroughputExceededException",
      "SlowDown",
      "EC2ThrottledException",
      "PriorRequestNotComplete",
    ],
    verdict: "throttled",
  },
  {
    codes: [
      "DependencyViolation",
      "DeleteConflict",
      "ResourceInUse",
      "ResourceInUseException",
      "ResourceInUseFault",
      "VolumeInUse",
      "InvalidGroup.InUse",
      "InvalidIPAddress.InUse",
      "InvalidNetworkInterface.InUse",
      "InvalidPlacementGroup.InUse",
      "InvalidSnapshot.InUse",
      "InvalidDBSubnetGroupStateFault",
      "InvalidDBParameterGroupState",
      "InvalidOptionGroupStateFault",
      "CacheSubnetGroupInUse",
      "InvalidCacheParameterGroupState",
      "InvalidClusterSubnetGroupStateFault",
      "FileSystemInUse",
      "ClusterContainsServicesException",
      "ClusterContainsTasksException",
      "ClusterContainsContainerInstancesException",
      "WAFAssociatedItemException",
      "CachePolicyInUse",
      "OriginAccessControlInUse",
      "CloudFrontOriginAccessIdentityInUse",
      "ResponseHeadersPolicyInUse",
      "FunctionInUse",
      "HealthCheckInUse",
      "DelegationSetInUse",
      "PolicyInUseException",
      "OrganizationalUnitNotEmptyException",
    ],
    verdict: "blocked",
  },
  {
    text: /is currently in use|has non-deleted|still contains DB instances|because it is a replicated function|since it has targets/,
    verdict: "blocked",
  },
  {
    codes: [
      "InternalError",
      "InternalFailure",
      "InternalServerError",
      "InternalServerException",
      "InternalServiceError",
      "ServiceFailure",
      "ServiceUnavailable",
      "ServiceUnavailableException",
      "ServerException",
      "Unavailable",
      "RequestTimeout",
      "RequestTimeoutException",
      "ConcurrentModification",
      "ConcurrentModificationException",
      "OperationAborted",
      "OperationAbortedException",
      "ResourceConflictException",
      "ConflictException",
      "IncorrectState",
      "IncorrectInstanceState",
      "InvalidDBInstanceState",
      "InvalidDBClusterStateFault",
      "InvalidCacheClusterState",
      "InvalidReplicationGroupState",
      "InvalidClusterState",
      "ScalingActivityInProgress",
      "UpdateInProgressException",
      "EntityTemporarilyUnmodifiable",
      "WAFOptimisticLockException",
      "DistributionNotDisabled",
      "TooManyUpdates",
    ],
    verdict: "transient",
  },
  {
    codes: [
      "ValidationError",
      "ValidationException",
      "InvalidParameter",
      "InvalidParameterValue",
      "InvalidParameterException",
      "InvalidParameterValueException",
      "InvalidParameterCombination",
      "MissingParameter",
      "InvalidInput",
      "OperationNotPermitted",
      "UnsupportedOperation",
      "CannotDelete",
      "UnmodifiableEntity",
    ],
    verdict: "final",
  },
];

const REMOVAL = /^(?:Delete|Detach|Release|Terminate|Deregister|Disassociate)/;

const asText = (field: unknown): string => (typeof field === "string" ? field : "");

/** The provider logs each response with the operation that it answers. Errors come as XML or as JSON. */
export function readLog(entry: LogEntry): LogEvent | undefined {
  // Newer providers put the service first: EC2/DeleteVpc.
  const operation = asText(entry["rpc.method"]).replace(/^.*\//, "");
  const status = entry["http.status_code"];
  if (typeof status !== "number") return undefined;
  const removes = REMOVAL.test(operation);
  if (status < 300) return removes ? { kind: "accepted" } : undefined;

  const body = asText(entry["http.response.body"]);
  const code =
    /(?:<Code>|"__type": ?"(?:[^"#]*#)?)([\w.]+)/.exec(body)?.[1] ??
    /^\w+/.exec(asText(entry["http.response.header.x_amzn_errortype"]))?.[0];
  const message = /<Message>([^<]*)/.exec(body)?.[1] ?? /"message": ?"((?:[^"\\]|\\.)*)"/i.exec(body)?.[1];
  const parts = [operation, code ?? `status ${status}`, message?.replace(/&(?:apos|#39);/g, "'")];
  return { kind: removes ? "refused" : "failed", text: parts.filter(Boolean).join(": ") };
}
