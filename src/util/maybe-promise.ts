/** The result of a step that is asynchronous only when it has to be. */
export type MaybePromise<Value> = Value | Promise<Value>;

/** Goes on at once with a value, or later with a promise's. */
export function andThen<From, To>(
  value: MaybePromise<From>,
  next: (value: From) => MaybePromise<To>,
): MaybePromise<To> {
  return value instanceof Promise ? value.then(next) : next(value);
}

/** Runs a step, and gives its result or its error to one of two callbacks: at once, unless the step made a promise. */
export function whenDone<Value>(
  step: () => MaybePromise<Value>,
  onValue: (value: Value) => void,
  onError: (error: unknown) => void,
): void {
  try {
    const done = andThen(step(), onValue);
    if (done instanceof Promise) done.catch(onError);
  } catch (error) {
    onError(error);
  }
}
