/** Stands in for a function, and loads it when it is first called, so that a command pays only for what it uses. */
export function deferred<Arguments extends unknown[], Outcome>(
  load: () => Promise<(...given: Arguments) => Outcome | Promise<Outcome>>,
): (...given: Arguments) => Promise<Outcome> {
  return async (...given) => (await load())(...given);
}
