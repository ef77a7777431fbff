import { objectKey, type InstanceAddress } from "../addresses/instance.js";
import type { ProviderAddress } from "../addresses/provider.js";
import type { Path, Value } from "../values/value.js";
import { cloneSections, type Sections } from "./sections.js";

/** Fields that rewild does not know, as JSON text by name. They are written back as they came. */
export type UnknownFields = ReadonlyMap<string, string>;

/** One object in state. Its attributes stay JSON text, so that nothing is rounded and a checkpoint costs little. */
export type StoredObject = Readonly<{
  address: InstanceAddress;
  deposed?: string;
  provider: ProviderAddress;
  tainted: boolean;
  schemaVersion: number;
  attributes?: string;
  attributesFlat?: Readonly<Record<string, string>>;
  sensitivePaths: readonly Path[];
  /** Base64. */
  private?: string;
  identity?: Readonly<{ json: string; schemaVersion: number }>;
  /** Resources as configured, such as `module.a.aws_vpc.main`. */
  dependencies: readonly string[];
  createBeforeDestroy: boolean;
  /** Its block last said `destroy = false`. */
  skipDestroy?: boolean;
  /** Its delete failed, and may have erased the provider's own record. Until it is found again, "gone" proves nothing. */
  deleteFailed?: boolean;
  unknownFields?: UnknownFields;
}>;

/** The value carries no marks. */
export type StoredOutput = Readonly<{
  value: Value;
  sensitive: boolean;
  deprecated?: string;
  unknownFields?: UnknownFields;
}>;

export type CheckStatus = "pass" | "fail" | "error" | "unknown";

export type CheckedObject = Readonly<{
  address: string;
  status: CheckStatus;
  failures: readonly string[];
  unknownFields?: UnknownFields;
}>;

export type CheckResult = Readonly<{
  /** `resource`, `output`, `check` or `var`, unless a later engine wrote it. */
  kind: string;
  configAddress: string;
  status: CheckStatus;
  objects: readonly CheckedObject[];
  unknownFields?: UnknownFields;
}>;

export function keyOf(object: StoredObject): string {
  return objectKey(object.address, object.deposed);
}

export class State {
  lineage = "";
  serial = 0;
  /** By `keyOf`. */
  objects = new Map<string, StoredObject>();
  outputs = new Map<string, StoredOutput>();
  checks: readonly CheckResult[] | undefined;
  /** Read with `entriesOf`, and changed by an edit. */
  sections: Sections = new Map();
  unknownFields: UnknownFields | undefined;
  /** The unknown fields of whole resources, by `formatResource`. */
  resourceFields: ReadonlyMap<string, UnknownFields> | undefined;

  put(object: StoredObject): void {
    this.objects.set(keyOf(object), object);
  }

  clone(): State {
    return Object.assign(new State(), this, {
      objects: new Map(this.objects),
      outputs: new Map(this.outputs),
      sections: cloneSections(this.sections),
    });
  }
}

/** Which state this is, and how far along. */
export type Stamp = Readonly<{ lineage: string; serial: number }>;
