import { quoteText } from "../../values/text.js";
import { BOOL, STRING } from "../../values/types.js";
import { stringValue, type Value } from "../../values/value.js";
import {
  bigIntegerAt,
  integerAt,
  number,
  stringList,
  STRINGS,
  text,
  textAt,
  textFunction,
  type FunctionTable,
} from "./arguments.js";
import { FunctionError, refusal } from "./function.js";
import {
  formatAddress,
  formatNetwork,
  parseAddress,
  parseNetwork,
  sizeOf,
  unmapped,
  type Network,
} from "./ip-addresses.js";

function networkFrom(prefix: string, position: number = 0): Network {
  const network = parseNetwork(prefix);
  if (network) return network;
  const problem = "is not an address prefix in CIDR notation, such as 10.0.0.0/16";
  throw new FunctionError(`${quoteText(prefix)} ${problem}`, position, `this ${problem}`);
}

function extendedLength({ length, bits }: Network, added: number, position: number): number {
  if (length + added >= 0 && length + added <= bits) return length + added;
  const problem = `a prefix of ${length} bits cannot grow by ${added}, since an address has ${bits}`;
  throw new FunctionError(problem, position, "the prefix would be longer than an address");
}

function host(args: readonly Value[]): Value {
  const network = networkFrom(textAt(args, 0));
  const [index, size] = [bigIntegerAt(args, 1), sizeOf(network)];
  if (index >= size || index < -size) {
    throw new FunctionError(
      `a prefix of ${network.length} bits has no host ${index}`,
      1,
      "the prefix has no such host",
    );
  }
  return stringValue(formatAddress({ ...network, value: network.value + ((index + size) % size) }));
}

function subnet(args: readonly Value[]): Value {
  const network = networkFrom(textAt(args, 0));
  const [added, index] = [integerAt(args, 1), bigIntegerAt(args, 2)];
  const length = extendedLength(network, added, 1);
  const value = network.value | (index * sizeOf({ ...network, length }));
  if (index < 0n || value >> BigInt(network.bits) > 0n || (added >= 0 && index >> BigInt(added) > 0n)) {
    throw new FunctionError(`${added} more bits leave no room for subnet ${index}`, 2, "the prefix has no such subnet");
  }
  return stringValue(formatNetwork({ ...network, length, value }));
}

function subnets(args: readonly Value[]): Value {
  const network = networkFrom(textAt(args, 0));
  const found: string[] = [];
  let free = network.value;
  for (let at = 1; at < args.length; at++) {
    const added = integerAt(args, at);
    if (added < 1) throw refusal("each subnet must add at least one bit", at);
    const length = extendedLength(network, added, at);
    const size = sizeOf({ ...network, length });
    const value = ((free + size - 1n) / size) * size;
    free = value + size;
    if (free > network.value + sizeOf(network)) throw refusal("the prefix has no room left for this subnet", at);
    found.push(formatNetwork({ ...network, length, value }));
  }
  return stringList(found);
}

function contains(prefix: string, candidate: string): boolean {
  const outer = networkFrom(prefix);
  const address = parseAddress(candidate);
  const inner = address ? { ...address, length: address.bits } : networkFrom(candidate, 1);
  const [outerStart, innerStart] = [unmapped(outer), unmapped(inner)];
  if (outerStart.bits !== innerStart.bits) throw refusal("one is IPv4 and the other IPv6");
  return innerStart.value >= outerStart.value && innerStart.value + sizeOf(inner) <= outerStart.value + sizeOf(outer);
}

export const NETWORK_FUNCTIONS: FunctionTable = {
  cidrhost: { parameters: [text("prefix"), number("hostnum")], returns: STRING, call: host },
  cidrsubnet: { parameters: [text("prefix"), number("newbits"), number("netnum")], returns: STRING, call: subnet },
  cidrsubnets: { parameters: [text("prefix")], variadic: number("newbits"), returns: STRINGS, call: subnets },
  cidrcontains: { ...textFunction(["containing_prefix", "contained_ip_or_prefix"], contains, BOOL), nullable: true },
  cidrnetmask: textFunction(["prefix"], (prefix) => {
    const network = networkFrom(prefix);
    if (unmapped(network).bits !== 32) throw refusal("only an IPv4 prefix has a netmask", 0);
    return formatAddress({ ...network, value: (1n << BigInt(network.bits)) - sizeOf(network) });
  }),
};
