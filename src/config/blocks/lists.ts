// The `list` blocks of `.tfquery.hcl` files.
import type { Diagnostics } from "../../base/diagnostic.js";
import type { BodySchema } from "../../hcl/body.js";
import { listResourceName } from "../../lang/reference.js";
import type { Resource } from "../model.js";
import { NO_CONTENT, readDependsOn, readLabel, readProviderOf, readRepetition, type Parts } from "./arguments.js";

const LIST: BodySchema = { required: ["provider"], attributes: ["count", "for_each", "depends_on"] };

export const isQueryFile = (name: string): boolean => /(?:^|\/)[^./][^/]*\.tfquery\.(?:hcl|json)$/.test(name);

/** It is declared as a resource, so that references, loops and instances work as they do for one. */
export function readList([block]: Parts, diagnostics: Diagnostics): Resource {
  const lists = readLabel(block, 0, "resource type name", diagnostics);
  const content = block.body.partialContent(LIST, diagnostics);
  return {
    ...listResourceName(lists, readLabel(block, 1, "list name", diagnostics)),
    lists,
    range: block.range,
    body: content.remainder,
    repetition: readRepetition(content, NO_CONTENT, diagnostics),
    provider: readProviderOf(lists, content, diagnostics),
    dependsOn: readDependsOn(content, diagnostics),
    ...{
      ignoreChanges: [],
      replaceTriggeredBy: [],
      preconditions: [],
      postconditions: [],
      provisioners: [],
      actionTriggers: [],
    },
  };
}
