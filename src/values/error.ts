import type { Path } from "./value.js";

/** How deep a value may nest. Readers refuse more, so code that walks a value may recurse. */
export const MAX_NESTING = 512;

/** Data that cannot be read or written as a value. The message never quotes the data. */
export class ValueError extends Error {
  override readonly name: string = "ValueError";

  constructor(
    message: string,
    readonly path: Path = [],
  ) {
    super(message);
  }
}

export const tooDeep = (): ValueError => new ValueError(`the value is nested more than ${MAX_NESTING} levels deep`);
