import { currentScope } from "../../util/scope.js";
import { ForwardingResponder, type Responder } from "../delivery/responder.js";
import type { Layer } from "../handler.js";
import type { CallRecord } from "../record/records.js";

type Listener = (record: CallRecord) => void;

/** Tells `onRecord` of every call's record, in the asynchronous context of its caller. */
export const recordLayer =
  (onRecord: Listener): Layer =>
  (next) =>
  (request, responder) =>
    next(request, new RecordWatcher(responder, onRecord));

class RecordWatcher extends ForwardingResponder {
  readonly #scope = currentScope();
  readonly #onRecord: Listener;

  constructor(next: Responder, onRecord: Listener) {
    super(next);
    this.#onRecord = onRecord;
  }

  override finish(record: CallRecord): void {
    this.#scope.runInAsyncScope(this.#onRecord, undefined, record);
    super.finish(record);
  }
}
