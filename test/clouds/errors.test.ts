import { expect, test } from "vitest";
import { classifyError } from "../../src/clouds/rules/errors.js";
import { readLogEntry } from "../../src/clouds/rules/knowledge.js";
import { sourceOf } from "./support.js";

const aws = (rest: string, status = 400) =>
  `deleting X (x-1): operation error EC2: DeleteX, https response error StatusCode: ${status}, RequestID: 1f, ${rest}`;
const azure = (code: string, message: string, status = 400) =>
  `deleting X (Subscription: "s"\nResource Group Name: "web"): performing Delete: unexpected status ${status} (${status} Bad) with error: ${code}: ${message}`;

const NETWORK = "/subscriptions/s/resourceGroups/web/providers/Microsoft.Network";

test.each([
  ["aws", aws("api error DependencyViolation: The subnet has dependencies"), "blocked", "DependencyViolation"],
  ["aws", aws("DeleteConflict: Cannot delete a policy attached to entities.", 409), "blocked", "DeleteConflict"],
  [
    "aws",
    "DependencyViolation: resource sg-1 has a dependent object\n\tstatus code: 400",
    "blocked",
    "DependencyViolation",
  ],
  ["aws", aws("api error InvalidIPAddress.InUse: Address is in use."), "blocked", "InvalidIPAddress.InUse"],
  [
    "aws",
    aws("api error AuthFailure: You do not have permission to access the specified resource."),
    "blocked",
    "AuthFailure",
  ],
  ["aws", aws("api error AuthFailure: AWS was not able to validate the credentials", 401), "final", "AuthFailure"],
  ["aws", aws("api error AccessDeniedException: explicit deny"), "final", "AccessDeniedException"],
  ["aws", aws("api error ExpiredToken: The security token is expired", 403), "expired", "ExpiredToken"],
  ["aws", aws("api error RequestLimitExceeded: Request limit exceeded.", 503), "throttled", "RequestLimitExceeded"],
  [
    "aws",
    aws("api error InvalidParameterCombination: Cannot delete protected DB Instance"),
    "final",
    "InvalidParameterCombination",
  ],
  [
    "aws",
    aws("api error InvalidParameterValue: Network interface 'eni-1' is currently in use."),
    "blocked",
    "InvalidParameterValue",
  ],
  ["aws", aws("HostID: h, api error BucketNotEmpty: The bucket is not empty", 409), "final", "BucketNotEmpty"],
  ["aws", aws("InvalidDBInstanceState: The instance is being modified"), "transient", "InvalidDBInstanceState"],
  ["aws", aws("InvalidDBShardGroupState: busy"), "transient", "InvalidDBShardGroupState"],
  ["aws", aws("OrganizationNotEmptyException: members"), "blocked", "OrganizationNotEmptyException"],
  ["aws", aws("LimitExceededException: full").replace("EC2", "ECR"), "final", "LimitExceededException"],
  ["aws", aws("LimitExceededException: slow").replace("EC2", "API Gateway"), "throttled", "LimitExceededException"],
  ["aws", aws("api error SomethingNew: who knows"), "unknown", "SomethingNew"],
  ["aws", aws("api error SomethingNew: who knows", 500), "transient", "SomethingNew"],
  ["azurerm", azure("NicInUse", "Network Interface is used by existing resource"), "blocked", "NicInUse"],
  ["azurerm", azure("InUseNatGatewayCannotBeDeleted", "in use"), "blocked", "InUseNatGatewayCannotBeDeleted"],
  [
    "azurerm",
    azure("AnotherOperationInProgress", "Another operation is in progress.", 409),
    "transient",
    "AnotherOperationInProgress",
  ],
  [
    "azurerm",
    `waiting for update: Code="OperationNotAllowed" Message="the VM is marked for deletion"`,
    "transient",
    "OperationNotAllowed",
  ],
  ["azurerm", azure("OperationNotAllowed", "Disk d is attached to VM v.", 409), "blocked", "OperationNotAllowed"],
  [
    "azurerm",
    azure("OperationNotAllowed", "It results in exceeding approved quota", 409),
    "final",
    "OperationNotAllowed",
  ],
  [
    "azurerm",
    `polling failed: the Azure API returned:\n\nStatus: "Failed"\nCode: "InternalServerError"`,
    "transient",
    "InternalServerError",
  ],
  ["azurerm", `StatusCode=429 -- Original Error: Code="RetryableError"`, "transient", "RetryableError"],
  [
    "azurerm",
    azure("SubscriptionRequestsThrottled", "Too many writes", 429),
    "throttled",
    "SubscriptionRequestsThrottled",
  ],
  [
    "azurerm",
    azure("AuthorizationFailed", "The client does not have authorization", 403),
    "final",
    "AuthorizationFailed",
  ],
  ["azurerm", azure("ScopeLocked", "following scope(s) are locked", 409), "final", "ScopeLocked"],
  [
    "azapi",
    "RESPONSE 400: 400 Bad Request\nERROR CODE: InUseSubnetCannotBeDeleted",
    "blocked",
    "InUseSubnetCannotBeDeleted",
  ],
  [
    "google",
    "googleapi: Error 400: The network is in use, resourceInUseByAnotherResource",
    "blocked",
    "resourceInUseByAnotherResource",
  ],
  ["google", "googleapi: Error 403: Quota exceeded, rateLimitExceeded", "throttled", "rateLimitExceeded"],
  ["google", "googleapi: Error 403: Required 'compute.networks.delete' permission, forbidden", "final", "forbidden"],
  ["google", "Cannot destroy cluster because deletion_protection is set to true.", "final", undefined],
  [
    "oci",
    "409-Conflict, ocid1.vcn.oc1.phx.a is associated with ocid1.subnet.oc1.phx.b, which is in use.",
    "blocked",
    "Conflict",
  ],
  ["oci", "409-IncorrectState, The instance is being provisioned", "transient", "IncorrectState"],
  ["oci", "404-NotAuthorizedOrNotFound, Authorization failed", "final", "NotAuthorizedOrNotFound"],
  [
    "kubernetes",
    `Get "https://127.0.0.1:1/api": dial tcp 127.0.0.1:1: connect: connection refused`,
    "unreachable",
    undefined,
  ],
  [
    "kubernetes",
    `failed calling webhook "v.example": dial tcp 10.0.0.1:443: connect: connection refused`,
    "transient",
    undefined,
  ],
  ["kubernetes", "Unauthorized", "expired", undefined],
  ["kubernetes", `configmaps "a" is forbidden: User "u" cannot delete`, "final", undefined],
  ["helm", "Kubernetes cluster unreachable: dial tcp: lookup api.example: no such host", "unreachable", undefined],
  [
    "helm",
    "Kubernetes cluster unreachable: the server has asked for the client to provide credentials",
    "expired",
    undefined,
  ],
  ["postgresql", `pq: database "app" is being accessed by other users`, "blocked", undefined],
  ["postgresql", "error detecting capabilities: dial tcp 10.0.0.9:5432: i/o timeout", "unreachable", undefined],
  ["mysql", "Error 1045 (28000): Access denied for user", "final", "1045"],
  ["other", "read tcp 1.2.3.4:5: read: connection reset by peer", "transient", undefined],
  ["other", "request failed with status 429", "throttled", undefined],
  ["other", "remove /srv/a: permission denied", "final", undefined],
  ["other", "widget 503 has a DependencyViolation", "unknown", undefined],
])("%s: %s", (provider, text, verdict, code) => {
  expect(classifyError(sourceOf(provider), text)).toMatchObject({ verdict, code });
});

test.each([
  ["aws", `getting attribute (disableApiStop): ${aws("api error RequestLimitExceeded: Slow down.", 503)}`, "throttled"],
  ["aws", aws("LimitExceededException: Too many tables are being deleted at once"), "throttled"],
  ["aws", aws("api error OperationNotPermitted: You are not allowed to manage 'ela-attach' attachments."), "blocked"],
  ["aws", aws("InvalidParameterException: The pool has a domain configured, which must go first."), "blocked"],
  ["aws", aws("BadRequestException: Active stages pointing to this deployment are in the way"), "blocked"],
  ["aws", aws("ClientException: Cannot delete, found existing JobQueue relationship"), "blocked"],
  ["aws", aws("ClientException: Cannot delete, resource is being modified"), "transient"],
  ["aws", aws("InvalidDBClusterStateFault: This cluster is a part of a global cluster"), "blocked"],
  ["aws", aws("ClusterContainsCapacityProviderException: One is left"), "blocked"],
  ["aws", aws("OriginRequestPolicyInUse: A behavior has it", 409), "blocked"],
  ["aws", aws("InvalidDBProxyStateFault: The proxy is being modified"), "transient"],
  ["aws", aws("LastVPCAssociation: A private zone needs one"), "final"],
  ["azurerm", azure("OperationNotAllowed", "Rejected because too many requests have been received", 429), "throttled"],
  ["azurerm", azure("OperationNotAllowed", "There has to be at least one agent pool."), "final"],
  ["azurerm", azure("CannotDeleteNatGatewayAssociatedToSubnet", "Two subnets have it"), "blocked"],
  ["azurerm", azure("CannotRemoveRuleUsedByProbeUsedByVMSS", "A scale set has its probe"), "blocked"],
  ["azurerm", azure("PrivateLinkServiceWithPrivateEndpointConnectionsCannotBeDeleted", "One is left"), "blocked"],
  ["azurerm", azure("RoleDefinitionHasAssignments", "It is still assigned", 409), "blocked"],
  ["azurerm", azure("ManagedEnvironmentHasContainerAppsJobs", "One job is left", 409), "blocked"],
  ["azurerm", azure("Conflict", "Server farm 'p' cannot be deleted because it has web app(s)", 409), "blocked"],
  ["azurerm", `Code="DeleteVMSSAgentPoolFailed" Message="{\\"code\\": \\"PodDrainFailure\\"}"`, "blocked"],
  ["azurerm", `Code="Canceled" Message="It was canceled by a later operation 1."`, "transient"],
  ["azurerm", `polling failed:\n\nStatus: "ServerBusy"\nCode: ""`, "transient"],
  [
    "google",
    `googleapi: Error 400: role "app" cannot be dropped because some objects depend on it., invalid`,
    "blocked",
  ],
  ["google", "googleapi: Error 400: The resource is locked by another operation, badRequest", "transient"],
  ["google", "googleapi: Error 403: Quota exceeded for quota metric 'Reads' and limit 'Reads per minute'", "throttled"],
  ["google", "googleapi: Error 400: The name is too long, invalid", "final"],
  ["oci", "412-PreconditionFailed, The group still has vnics attached to it", "blocked"],
  ["oci", "409-LockConflict, Another request holds it", "transient"],
  ["postgresql", `pq: database "app" is being used by logical replication subscription`, "blocked"],
  ["postgresql", `pq: replication slot "feed" is active for PID 7`, "blocked"],
  ["postgresql", "pq: the database system is not yet accepting connections", "transient"],
  ["postgresql", `pq: must be able to SET ROLE "owner"`, "final"],
  ["postgresql", "pq: cannot drop the currently open database", "final"],
  ["mysql", "Error 1226 (42000): User 'u' has exceeded the 'max_user_connections' resource", "throttled"],
  ["kubernetes", `Timed out when waiting for resource "a" to be deleted`, "blocked"],
  ["kubernetes", "client rate limiter Wait returned an error: context deadline exceeded", "transient"],
])("a delete in %s: %s", (provider, text, verdict) => {
  expect(classifyError(sourceOf(provider), text).verdict).toBe(verdict);
});

test.each([
  ["aws", aws("api error OperationNotPermitted: Modify its 'disableApiTermination' attribute."), /-unprotect/],
  ["aws", aws("InvalidRequestException: The vault stays because it contains recovery points."), /-unprotect/],
  ["aws", aws("InvalidParameterCombination: A name can not be specified when deleting a replica"), /skip_final/],
  ["aws", aws("SnapshotQuotaExceeded: 100 are kept"), /old snapshot/],
  ["oci", "403-NotAllowed, Not in this region", /home region/],
])("%s is told what to do about: %s", (provider, text, hint) => {
  expect(classifyError(sourceOf(provider), text)).toMatchObject({
    verdict: "final",
    hint: expect.stringMatching(hint),
  });
});

test.each([
  [
    "azurerm",
    azure(
      "PublicIPAddressCannotBeDeleted",
      `Public IP address ${NETWORK}/publicIPAddresses/ip can not be deleted since it is still allocated to resource ${NETWORK}/networkInterfaces/a.b/ipConfigurations/c. In order to`,
    ),
    [`${NETWORK}/networkInterfaces/a.b/ipConfigurations/c`],
  ],
  [
    "azurerm",
    azure(
      "InUseNetworkSecurityGroupCannotBeDeleted",
      `Network security group ${NETWORK}/networkSecurityGroups/g cannot be deleted because it is in use by the following resources: ${NETWORK}/networkInterfaces/a, ${NETWORK}/networkInterfaces/b. In order`,
    ),
    [`${NETWORK}/networkInterfaces/a`, `${NETWORK}/networkInterfaces/b`],
  ],
  [
    "google",
    "The network resource 'projects/p/global/networks/n' is already being used by 'projects/p/global/firewalls/k8s-1'",
    ["projects/p/global/firewalls/k8s-1"],
  ],
  [
    "oci",
    "409-Conflict, ocid1.vcn.oc1.phx.a is associated with ocid1.subnet.oc1.phx.b, which is in use.",
    ["ocid1.subnet.oc1.phx.b"],
  ],
  ["aws", aws("api error DependencyViolation: resource sg-0123456789abcdef0 has a dependent object"), []],
])("%s names the blockers and not the object", (provider, text, ids) => {
  expect(classifyError(sourceOf(provider), text).blockerIds).toEqual(ids);
});

const response = (operation: string, status: number, body = "") => ({
  "@message": "HTTP Response Received",
  "rpc.method": operation,
  "http.status_code": status,
  "http.response.body": body,
});
const xml = (code: string) =>
  `<Response><Errors><Error><Code>${code}</Code><Message>It is &apos;held&apos;</Message></Error></Errors></Response>`;

test.each([
  [
    "aws",
    response("DeleteVpc", 400, xml("DependencyViolation")),
    { kind: "refused", text: "DeleteVpc: DependencyViolation: It is 'held'" },
  ],
  [
    "aws",
    response("DeleteTable", 400, `{"__type":"com.amazonaws.dynamodb#ResourceInUseException","message":"busy"}`),
    { kind: "refused", text: "DeleteTable: ResourceInUseException: busy" },
  ],
  ["aws", response("EC2/DeleteVpc", 200), { kind: "accepted" }],
  ["aws", response("DeleteVpc", 400, xml("InvalidVpcID.NotFound")), undefined],
  ["aws", response("DescribeVpcs", 200), undefined],
  [
    "aws",
    response("DescribeVpcs", 503, xml("RequestLimitExceeded")),
    { kind: "failed", text: "DescribeVpcs: RequestLimitExceeded: It is 'held'" },
  ],
  [
    "azurerm",
    { "@message": "DELETE https://arm/x?api-version=1 (status: 429): retrying in 1s (34 left)" },
    { kind: "refused", text: "Azure keeps answering DELETE with status 429" },
  ],
  ["azurerm", { "@message": "GET https://arm/x (status: 500): retrying in 1s (34 left)" }, undefined],
  ["azurerm", { "@message": "AzureRM Response for https://arm/x: " }, { kind: "accepted" }],
  ["null", response("DeleteVpc", 200), undefined],
])("log entry %#, of %s", (provider, entry, event) => {
  expect(readLogEntry(sourceOf(provider), entry)).toEqual(event);
});
