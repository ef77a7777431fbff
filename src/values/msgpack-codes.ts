/** The extension type of an unknown value that carries refinements. Any other extension is a plain unknown. */
export const REFINED_UNKNOWN = 12;

/** The keys of the map inside that extension. */
export const REFINEMENT = { isNull: 1, prefix: 2, min: 3, max: 4, minLength: 5, maxLength: 6 } as const;
