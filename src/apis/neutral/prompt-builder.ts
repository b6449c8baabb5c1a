import { fields, type JsonObject } from "../../util/json.js";
import { cannotCarry } from "./codec.js";
import { PORTABLE_ID } from "./ids.js";
import {
  type CacheLifetime,
  type Content,
  type Markable,
  type Prompt,
  systemAsUserText,
  type Text,
  type ToolCall,
  type ToolResult,
  type Turn,
} from "./prompt.js";
import { asObject, checkSafeNumbers, checkShape, type Shape, shallow } from "./shape.js";

type Settings = Omit<Prompt, "system" | "turns" | "marks" | "dropped">;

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
  readonly #system: Text[] = [];
  readonly #marks = new Map<Markable, CacheLifetime>();
  #latest: Markable | undefined;
  readonly #turns: Turn[] = [];
  readonly #usedIds = new Set<string>();
  // The current assistant turn, and the user turn after it.
  #assistantContent: (Text | ToolCall)[] = [];
  #calls: OpenCall[] = [];
  #callsByKey = new Map<string, { readonly calls: OpenCall[]; next: number }>();
  #userContent: Content[] = [];
  #inUserTurn = false;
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

  /** Returns `part`, with the cache mark that the object it was read from may hold. */
  marked<Part extends Markable | undefined>(part: Part, { cache_control, prompt_cache_breakpoint }: JsonObject): Part {
    if (part !== undefined && (cache_control ?? prompt_cache_breakpoint) != null)
      this.#marks.set(part, fields(cache_control).ttl === "1h" ? "1h" : "5m");
    return part;
  }

  /** Likewise, for whatever was added last. */
  markLatest(holder: JsonObject): void {
    this.marked(this.#latest, holder);
  }

  addContent(role: "system" | "user" | "assistant", content: readonly Content[]): void {
    for (const part of content) {
      if (isBlank(part)) continue;
      this.#latest = part;
      if (role === "user") {
        this.#userTurn().push(part);
      } else if (part.type !== "text") cannotCarry(`media in a message from the ${role}`);
      else if (role === "assistant") this.#assistantTurn().push(part);
      else this.#addSystem(part);
    }
  }

  call(id: string | undefined, name: string, input: JsonObject): void {
    if (name === "") cannotCarry("a tool call with no name");
    const open = {
      call: { type: "toolCall", id: this.#portableId(id), name, input: checkSafeNumbers(input) },
    } as const;
    this.#assistantTurn().push(open.call);
    this.#latest = open.call;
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
    this.#latest = open.result;
    this.#userTurn();
  }

  build(settings: Settings): Prompt {
    if (!this.#hasBegun && this.#system.length > 0) {
      // These are what the model is to answer, and other APIs answer only the user.
      this.drop("system.role");
      this.addContent("user", this.#system.splice(0));
    }
    if (!this.#inUserTurn) cannotCarry("a conversation that does not end with the user's turn");
    this.#endExchange();
    for (const [index, part] of this.#system.entries()) this.#moveMark(part, index);
    const system = this.#system.map(({ text }) => text);
    const marks = this.#marks.size > 0 ? this.#marks : undefined;
    return { ...settings, system, turns: this.#turns, marks, dropped: [...this.#dropped] };
  }

  get #hasBegun(): boolean {
    return this.#inUserTurn || this.#assistantContent.length > 0;
  }

  #addSystem(part: Text): void {
    if (!this.#hasBegun) {
      this.#system.push(part);
      return;
    }
    const late = { ...part, text: systemAsUserText(part.text), asSystem: part.text };
    this.#moveMark(part, late);
    this.#latest = late;
    // Among calls that await their results it ends no turn, and is read after those results.
    (this.#calls.length > 0 ? this.#userContent : this.#userTurn()).push(late);
  }

  #moveMark(from: Markable, to: Markable): void {
    const lifetime = this.#marks.get(from);
    if (lifetime) this.#marks.set(to, lifetime);
  }

  #userTurn(): Content[] {
    this.#inUserTurn = true;
    return this.#userContent;
  }

  #assistantTurn(): (Text | ToolCall)[] {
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
