// IP addresses as the stock engines read them: a leading zero is allowed, and never means octal.

export type Address = Readonly<{ value: bigint; bits: 32 | 128 }>;
/** `value` is the first address. */
export type Network = Address & Readonly<{ length: number }>;

const joined = (parts: readonly number[], width: bigint): bigint =>
  parts.reduce((value, part) => (value << width) | BigInt(part), 0n);

function parseVersion4(text: string): bigint | undefined {
  const parts = text.split(".").map((part) => (/^\d+$/.test(part) ? Number(part) : NaN));
  return parts.length === 4 && parts.every((part) => part <= 0xff) ? joined(parts, 8n) : undefined;
}

function parseVersion6(text: string): bigint | undefined {
  const tailStart = text.lastIndexOf(":") + 1;
  const tail = parseVersion4(text.slice(tailStart));
  const hex =
    tail === undefined
      ? text
      : `${text.slice(0, tailStart)}${(tail >> 16n).toString(16)}:${(tail & 0xffffn).toString(16)}`;
  const [before = [], after, extra] = hex.split("::").map((side) => (side === "" ? [] : side.split(":")));
  const gap = 8 - before.length - (after?.length ?? 0);
  if (extra || (after ? gap < 1 : gap !== 0)) return undefined;
  const groups = [...before, ...Array<string>(gap).fill("0"), ...(after ?? [])];
  const parts = groups.map((group) => (/^[\da-f]+$/i.test(group) ? parseInt(group, 16) : NaN));
  return parts.every((part) => part <= 0xffff) ? joined(parts, 16n) : undefined;
}

export function parseAddress(text: string): Address | undefined {
  const bits = text.includes(":") ? 128 : 32;
  const value = bits === 128 ? parseVersion6(text) : parseVersion4(text);
  return value === undefined ? undefined : { value, bits };
}

/** The number of addresses in a network. */
export const sizeOf = ({ bits, length }: Pick<Network, "bits" | "length">): bigint => 1n << BigInt(bits - length);

export function parseNetwork(text: string): Network | undefined {
  const [, host = "", digits] = /^([^/]*)\/(\d+)$/.exec(text) ?? [];
  const address = parseAddress(host);
  const length = Number(digits);
  if (!address || length > address.bits) return undefined;
  return { ...address, length, value: address.value - (address.value % sizeOf({ ...address, length })) };
}

/** An IPv4 address in IPv6 form (`::ffff:10.0.0.1`) counts as IPv4. */
export function unmapped(address: Address): Address {
  return address.value >> 32n === 0xffffn ? { value: BigInt.asUintN(32, address.value), bits: 32 } : address;
}

export function formatAddress(address: Address): string {
  const { value, bits } = unmapped(address);
  if (bits === 32) return [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 0xffn).join(".");
  const text = Array.from({ length: 8 }, (_, at) => ((value >> BigInt(112 - 16 * at)) & 0xffffn).toString(16)).join(
    ":",
  );
  const runs = [...text.matchAll(/\b0(?::0\b)+/g)].sort((a, b) => b[0].length - a[0].length);
  const [longest] = runs;
  if (!longest) return text;
  return `${text.slice(0, Math.max(longest.index - 1, 0))}::${text.slice(longest.index + longest[0].length + 1)}`;
}

export function formatNetwork(network: Network): string {
  return `${formatAddress(network)}/${Math.max(network.length - (network.bits - unmapped(network).bits), 0)}`;
}
