// What the real Azure refuses, with its status, code and wording.
import { childrenOf, groupOf, kindOf, nameOf, ownerOf, references, same, within } from "./azure-resources.mjs";

/** Why an object cannot be deleted while `holders` refer to it. */
const IN_USE = {
  networkinterfaces: (id, [holder]) => ({
    code: "NicInUse",
    message: `Network Interface ${id} is used by existing resource ${holder}. In order to delete the network interface, it must be dissociated from the resource. To learn more, see aka.ms/deletenic.`,
  }),
  subnets: (id, [holder]) => ({
    code: "InUseSubnetCannotBeDeleted",
    message: `Subnet ${nameOf(id)} is in use by ${holder} and cannot be deleted. In order to delete the subnet, delete all the resources within the subnet. See aka.ms/deletesubnet.`,
  }),
  publicipaddresses: (id, [holder]) => ({
    code: "PublicIPAddressCannotBeDeleted",
    message: `Public IP address ${id} can not be deleted since it is still allocated to resource ${holder}. In order to delete the public IP, disassociate/detach the Public IP address from the resource. To learn how to do this, see aka.ms/deletepublicip.`,
  }),
  networksecuritygroups: (id, holders) => ({
    code: "InUseNetworkSecurityGroupCannotBeDeleted",
    message: `Network security group ${id} cannot be deleted because it is in use by the following resources: ${holders.join(", ")}. In order to delete the Network security group, remove the association with the resource(s). To learn how to do this, see aka.ms/deletensg.`,
  }),
  routetables: (id) => ({
    code: "InUseRouteTableCannotBeDeleted",
    message: `Route table ${nameOf(id)} is in use and cannot be deleted.`,
  }),
  disks: (id, [holder]) => ({
    status: 409,
    code: "OperationNotAllowed",
    message: `Disk ${nameOf(id)} is attached to VM ${holder}.`,
  }),
};

/** Something outside `scope` holds one of `objects`. */
function inUse(resources, objects, scope) {
  for (const { id } of objects) {
    const holders = resources.holders(id).filter((holder) => !within(holder, scope));
    if (holders.length > 0 && IN_USE[kindOf(id)]) return IN_USE[kindOf(id)](id, holders);
  }
}

export function notFound(resources, id) {
  const group = groupOf(id);
  if (group && !resources.find(group))
    return {
      status: 404,
      code: "ResourceGroupNotFound",
      message: `Resource group '${nameOf(group)}' could not be found.`,
    };
  if (!group || resources.find(ownerOf(id)))
    return { status: 404, code: "NotFound", message: `Resource ${id} not found.` };
  const path = ownerOf(id).split("/providers/").at(-1);
  return {
    status: 404,
    code: "ResourceNotFound",
    message: `The Resource '${path}' under resource group '${nameOf(group)}' was not found. For more details please go to https://aka.ms/ARMResourceNotFoundFix`,
  };
}

export function refuseDelete(resources, id) {
  const locked = resources
    .all()
    .filter((object) => kindOf(object.id) === "locks")
    .map((lock) => lock.id.replace(/\/providers\/Microsoft\.Authorization\/.*/i, ""))
    .filter((scope) => kindOf(id) !== "locks" && (within(id, scope) || within(scope, id)));
  if (locked.length > 0) {
    const message = `The scope '${id}' cannot perform delete operation because following scope(s) are locked: '${locked.join(",")}'. Please remove the lock and try again.`;
    return { status: 409, code: "ScopeLocked", message };
  }
  const doomed = resources
    .all()
    .flatMap((object) => [object, ...childrenOf(object)])
    .filter((object) => within(object.id, id));
  return inUse(resources, doomed, id);
}

export function refuseWrite(resources, draft) {
  const { id } = draft;
  const parent = ownerOf(id) === id ? groupOf(id) : ownerOf(id);
  if (parent && parent !== id && !resources.find(parent)) return notFound(resources, parent);

  for (const { holder, target } of references(draft).filter(({ target }) => !within(target, id))) {
    if (!resources.find(target)) {
      const message = `Resource ${target} referenced by resource ${id} was not found. Please make sure that the referenced resource exists, and that both resources are in the same region.`;
      return { code: "InvalidResourceReference", message };
    }
    const other = kindOf(target) === "publicipaddresses" && resources.holders(target).find((user) => !within(user, id));
    if (other)
      return {
        code: "PublicIPAddressInUse",
        message: `Resource ${holder} is referencing public IP address ${target} that is already allocated to resource ${other}.`,
      };
  }

  const old = resources.find(id);
  const dropped = old && childrenOf(old).filter((child) => !childrenOf(draft).some((kept) => same(kept.id, child.id)));
  return inUse(resources, dropped ?? [], id);
}

/** A write that was accepted fails in the end: an interface cannot change while its machine is being deleted. */
export function refuseLate(resources, id) {
  if (kindOf(id) !== "networkinterfaces") return;
  const machine = resources
    .holders(id)
    .find((holder) => resources.find(holder).properties.provisioningState === "Deleting");
  if (!machine) return;
  const message = `Operation 'startTenantUpdate' is not allowed on VM '${nameOf(machine)}' since the VM is marked for deletion. You can only retry the Delete operation (or wait for an ongoing one to complete).`;
  return { code: "OperationNotAllowed", message };
}

/** One network object takes one change at a time. */
export const busy = (operationUrl) => ({
  status: 409,
  code: "AnotherOperationInProgress",
  message: `Another operation on this or dependent resource is in progress. To retrieve status of the operation use uri: ${operationUrl}.`,
});
