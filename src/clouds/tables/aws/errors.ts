// AWS's error codes, as errors and the provider's debug log show them.
import type { LogEntry } from "../../../providers/provider.js";
import type { ErrorRule, LogEvent } from "../../cloud.js";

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
    text: /deletion ?protection|termination ?protection|Modify its .disableApi|protected against deletion|Cannot delete protected/i,
    verdict: "final",
    hint: UNPROTECT,
  },
  {
    text: /can ?not be specified when deleting a replica/,
    verdict: "final",
    hint: "A read replica has no final snapshot. Set skip_final_snapshot = true, then run again.",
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
      "ServerlessCacheSnapshotAlreadyExistsFault",
    ],
    verdict: "final",
    hint: "A snapshot has the final snapshot's name already. Apply another name, or delete that snapshot.",
  },
  {
    codes: ["SnapshotQuotaExceeded", "SnapshotQuotaExceededFault", "ClusterSnapshotQuotaExceeded"],
    verdict: "final",
    hint: "The account has no room for the final snapshot. Delete an old snapshot, then run again.",
  },
  {
    text: /because it contains recovery points/,
    verdict: "final",
    hint: "Delete its recovery points, or run again with -unprotect for this address to delete them too.",
  },
  {
    codes: ["BucketNotEmpty", "RepositoryNotEmptyException", "HostedZoneNotEmpty"],
    verdict: "final",
    hint: "Empty it, old versions included, or run again with -unprotect for this address to delete the contents too.",
  },
  // Other services, such as API Gateway, mean "slow down" by this code.
  {
    codes: ["LimitExceededException"],
    text: /operation error (?:ECR|ECR PUBLIC|ECS|CloudWatch Logs):/,
    verdict: "final",
    hint: "A quota of the account is full. Delete what is not needed or have the quota raised, then run again.",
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
      "Throttled",
      "BandwidthLimitExceeded",
      "LimitExceededException",
    ],
    verdict: "throttled",
  },
  {
    codes: [
      "DependencyViolation",
      "DeleteConflict",
      "ResourceInUse",
      "ResourceInUseException",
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
      "InvalidClusterParameterGroupState",
      "SubnetGroupInUseFault",
      "TrustStoreInUse",
      "FileSystemInUse",
      "ClusterContainsServicesException",
      "ClusterContainsTasksException",
      "ClusterContainsContainerInstancesException",
      "ClusterContainsCapacityProviderException",
      "WAFAssociatedItemException",
      "CachePolicyInUse",
      "OriginAccessControlInUse",
      "CloudFrontOriginAccessIdentityInUse",
      "ResponseHeadersPolicyInUse",
      "FunctionInUse",
      "OriginRequestPolicyInUse",
      "PublicKeyInUse",
      "RealtimeLogConfigInUse",
      "CannotDeleteEntityWhileInUse",
      "TrafficPolicyInUse",
      "DelegationSetInUse",
      "PolicyInUseException",
      "OrganizationalUnitNotEmptyException",
      "StackSetNotEmptyException",
      "AssociatedListenerFoundException",
      "AssociatedEndpointGroupFoundException",
      "ContinuousDeploymentPolicyInUse",
      "FieldLevelEncryptionConfigInUse",
      "FieldLevelEncryptionProfileInUse",
      "CidrCollectionInUseException",
      "OrganizationNotEmptyException",
      "InvalidSnapshotCopyGrantStateFault",
    ],
    verdict: "blocked",
  },
  // These come under codes that otherwise mean a bad request or a passing state.
  {
    text: /is currently in use|has non-deleted|still contains DB instances|part of a global cluster|since it has targets/,
    verdict: "blocked",
  },
  {
    text: /Active stages pointing to this deployment|found existing JobQueue|has a domain configured|manage 'ela-attach'/,
    verdict: "blocked",
  },
  {
    text: /because it is a replicated function/,
    verdict: "blocked",
    hint: "CloudFront removes a function's replicas up to some hours after its last use. Run again then.",
  },
  { text: /Cannot delete, resource is being modified/, verdict: "transient" },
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
      "ServiceException",
      "InternalException",
      "InternalErrorException",
      "InternalServerErrorException",
      "KMSInternalException",
      "WAFInternalErrorException",
      "DependencyTimeout",
      "DependencyTimeoutException",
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
      "InvalidGlobalClusterStateFault",
      "InvalidDBProxyStateFault",
      "InvalidDBClusterEndpointStateFault",
      "InvalidDBSnapshotState",
      "InvalidDBClusterSnapshotStateFault",
      "InvalidEventSubscriptionState",
      "InvalidUserGroupState",
      "InvalidUserState",
      "IncorrectFileSystemLifeCycleState",
      "ScalingActivityInProgress",
      "UpdateInProgressException",
      "ResourceContention",
      "OperationInProgressException",
      "TransactionInProgressException",
      "ConcurrentMutationLimitExceeded",
      "EntityTemporarilyUnmodifiable",
      "WAFOptimisticLockException",
      "DistributionNotDisabled",
      "TooManyUpdates",
      "InvalidServerlessCacheStateFault",
      "InvalidGlobalReplicationGroupState",
      "InvalidDBProxyEndpointStateFault",
      "InvalidDBShardGroupState",
      "InvalidBlueGreenDeploymentStateFault",
      "InvalidEndpointState",
      "ConcurrentAccess",
      "UserImportInProgressException",
      "PolicyChangesInProgressException",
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
      "IllegalDelete",
      "LastVPCAssociation",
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
