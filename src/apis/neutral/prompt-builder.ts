import type { JsonObject } from "../../util/json.js";
import { cannotCarry } from "./codec.js";
import { PORTABLE_ID } from "./ids.js";
import type { Content, Prompt, Text, ToolCall, ToolResult, Turn } from "./prompt.js";
import { asObject, checkSafeNumbers, checkShape, type Shape, shallow } from "./shape.js";

type Settings = Omit<Prompt, "system" | "turns" | "dropped">;

/** How a result names its call: by id or, in Gemini, by the tool's name alone. */
interface CallReference {
  readonly id?: string | undefined;
  readonly name?: string | undefined;
}

interface OpenCall {
  readonly call: ToolCall;
  result?: ToolResult;
}

const isBlank = (part: Content) => part.type === "text" && part.text.trim() === "";

/** Collects a request piece by piece, in its own order, into a conversation that every API accepts. */
export class PromptBuilder {
  readonly #dropped = new Set<string>();
  readonly #system: string[] = [];
  readonly #turns: Turn[] = [];
  readonly #usedIds = new Set<string>();
  // The current assistant turn, and the user turn after it.
  #assistantContent: (Text | ToolCall)[] = [];
  #calls: OpenCall[] = [];
  #callsByKey = new Map<string, { readonly calls: OpenCall[]; next: number }>();
  #userContent: Content[] = [];
  #inUserTurn = false;
  /** System text that nothing has followed yet. */
  readonly #pendingSystem: Text[] = [];
  #hasRead = false;

  /** The value as an object of this shape. Its hints are noted as dropped. */
  read(value: unknown, place: string, shape: Shape): JsonObject {
    // The first object is the whole request, so one look at its depth covers all that follow.
    const object = asObject(this.#hasRead ? value : shallow(value), place);
    this.#hasRead = true;
    for (const hint of checkShape(object, place, shape)) this.drop(hint);
    return object;
  }

  drop(hint: string): void {
    this.#dropped.add(hint);
  }

  addContent(role: "system" | "user" | "assistant", content: readonly Content[]): void {
    for (const part of content) {
      if (isBlank(part)) continue;
      if (role === "user") {
        this.#userTurn().push(part);
      } else if (part.type !== "text") cannotCarry(`media in a message from the ${role}`);
      else if (role === "assistant") this.#assistantTurn().push(part);
      else this.#pendingSystem.push(part);
    }
  }

  call(id: string | undefined, name: string, input: JsonObject): void {
    if (name === "") cannotCarry("a tool call with no name");
    const open = {
      call: { type: "toolCall", id: this.#portableId(id), name, input: checkSafeNumbers(input) },
    } as const;
    this.#assistantTurn().push(open.call);
    this.#calls.push(open);
    for (const key of id === undefined ? [`name ${name}`] : [`name ${name}`, `id ${id}`]) {
      const queue = this.#callsByKey.get(key);
      if (queue) queue.calls.push(open);
      else this.#callsByKey.set(key, { calls: [open], next: 0 });
    }
  }

  result(to: CallReference, content: readonly Content[], isError: boolean): void {
    const open =
      (to.id === undefined ? undefined : this.#unanswered(`id ${to.id}`)) ??
      (to.name === undefined ? undefined : this.#unanswered(`name ${to.name}`)) ??
      cannotCarry("a tool result without its call");
    const { id, name } = open.call;
    open.result = { type: "toolResult", id, name, content: content.filter((part) => !isBlank(part)), isError };
    this.#userTurn();
  }

  build(settings: Settings): Prompt {
    if (!this.#inUserTurn && this.#pendingSystem.length > 0) {
      // These are what the model is to answer, and other APIs answer only the user.
      this.drop("system.role");
      this.addContent("user", this.#pendingSystem.splice(0));
    }
    this.#flushSystem();
    if (!this.#inUserTurn) cannotCarry("a conversation that does not end with the user's turn");
    this.#endExchange();
    return { ...settings, system: this.#system, turns: this.#turns, dropped: [...this.#dropped] };
  }

  #flushSystem(): void {
    for (const { text } of this.#pendingSystem.splice(0)) {
      if (this.#inUserTurn || this.#assistantContent.length > 0) this.drop("system.position");
      this.#system.push(text);
    }
  }

  #userTurn(): Content[] {
    this.#flushSystem();
    this.#inUserTurn = true;
    return this.#userContent;
  }

  #assistantTurn(): (Text | ToolCall)[] {
    this.#flushSystem();
    if (this.#inUserTurn) this.#endExchange();
    return this.#assistantContent;
  }

  #endExchange(): void {
    const results = this.#calls.map(({ result }) => result ?? cannotCarry("a tool call without its result"));
    if (this.#assistantContent.length > 0) this.#turns.push({ role: "assistant", content: this.#assistantContent });
    this.#turns.push({ role: "user", results, content: this.#userContent });
    this.#assistantContent = [];
    this.#calls = [];
    this.#callsByKey = new Map();
    this.#userContent = [];
    this.#inUserTurn = false;
  }

  #unanswered(key: string): OpenCall | undefined {
    const queue = this.#callsByKey.get(key);
    while (queue?.calls[queue.next]?.result) queue.next++;
    return queue?.calls[queue.next];
  }

  /** A new id depends only on what precedes it, so a growing conversation keeps its prompt cache. */
  #portableId(given: string | undefined): string {
    let id = given ?? "";
    for (let tries = 0; !PORTABLE_ID.test(id) || this.#usedIds.has(id); tries++) {
      id = `call_${this.#usedIds.size}_${tries}`;
    }
    this.#usedIds.add(id);
    return id;
  }
}
