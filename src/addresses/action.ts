import { formatKey, formatModule, within, type InstanceKey, type ModuleAddress } from "./instance.js";

export type ActionName = Readonly<{ type: string; name: string }>;

export type ActionAddress = ActionName & Readonly<{ module: ModuleAddress; key: InstanceKey }>;

export const formatActionName = ({ type, name }: ActionName): string => `action.${type}.${name}`;

export function formatAction(address: ActionAddress): string {
  return within(formatModule(address.module), formatActionName(address) + formatKey(address.key));
}
