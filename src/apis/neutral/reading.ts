import { fields, isObject, items, type JsonObject, text } from "../../util/json.js";
import { ContentsCollector } from "../contents/collector.js";
import type { AnswerFacts, FactReaders } from "../wire-api.js";
import type { AnswerContents, AnswerEvent, EventDecoder, StopReason } from "./answer.js";
import { AnswerBuilder, type AnswerSink } from "./answer-builder.js";
import { type Codec, cannotCarry } from "./codec.js";
import { randomId } from "./ids.js";
import { identifier } from "./shape.js";

/** What sets one API's answers apart. The model, usage and stop reason come from the API's own readers. */
export interface AnswerDialect {
  /** The answer's id, if this body or event gives it. */
  idIn(data: JsonObject): unknown;
  /** `undefined` for a reason that leaves no usable answer. */
  stopOf(reason: string): StopReason | undefined;
  /** The reasons by which the provider says that the model wrote a call, or an output, that it could not take. */
  readonly malformed?: readonly string[];
  /** The member that lists the choices, where a request may ask for several. The readers read only the first. */
  readonly choices?: string;
  readBody(body: JsonObject, answer: AnswerSink): void;
  /** Returns the reader of one stream's events. */
  readStream(answer: AnswerSink): (event: JsonObject) => void;
}

type AnswerReaders = Pick<Codec, "readAnswer" | "decoder" | "stopOf" | "contentsOf" | "contentsReader">;

export function answerReaders(dialect: AnswerDialect, api: FactReaders): AnswerReaders {
  return {
    readAnswer(body) {
      const answer = new AnswerBuilder();
      const facts = api.facts(body);
      // A stream has its terminal marker for proof that it is whole. A body has only this.
      if (facts.stopReason === undefined) cannotCarry("an answer that does not say why it stopped");
      dialect.readBody(body, answer);
      return [startOf(dialect.idIn(body), facts), ...remainderOf(answer, facts, dialect)];
    },
    decoder: () => decoderOf(dialect, api),
    stopOf: dialect.stopOf,
    contentsOf(body) {
      const choices = choicesIn(body, dialect).map(({ alone }) => alone);
      return (choices.length > 0 ? choices : [body]).map((alone) => {
        const contents = new ContentsCollector();
        dialect.readBody(alone, contents);
        return finished(contents, api.facts(alone), dialect);
      });
    },
    contentsReader(listen) {
      const readers = new Map<unknown, ReturnType<typeof choiceReader>>();
      const outsideChoices = choiceReader(dialect, api, listen?.());
      return {
        read(data) {
          if (!isObject(data)) return;
          const choices = choicesIn(data, dialect);
          if (choices.length === 0) outsideChoices.read(data);
          for (const { index, alone } of choices) {
            const reader = readers.get(index) ?? choiceReader(dialect, api, listen?.());
            readers.set(index, reader);
            reader.read(alone);
          }
        },
        finish: () => (readers.size > 0 ? [...readers.values()] : [outsideChoices]).map(({ finish }) => finish()),
      };
    },
  };
}

/** Each choice in a body or an event, with what that would be if it held no other. */
function choicesIn(data: JsonObject, { choices }: AnswerDialect) {
  if (!choices) return [];
  return items(data[choices]).map((one) => ({ index: fields(one).index ?? 0, alone: { ...data, [choices]: [one] } }));
}

function choiceReader(dialect: AnswerDialect, api: FactReaders, onOutput: ((piece: string) => void) | undefined) {
  const contents = new ContentsCollector(onOutput);
  const read = dialect.readStream(contents);
  const stream = api.readStream({});
  return {
    read(data: JsonObject) {
      stream.read(data, undefined);
      read(data);
    },
    finish: () => finished(contents, stream.facts(), dialect),
  };
}

function finished(contents: ContentsCollector, facts: AnswerFacts, dialect: AnswerDialect): AnswerContents {
  const isMalformed = dialect.malformed?.includes(facts.stopReason ?? "") ?? false;
  return { ...contents.finish(stopIn(facts, dialect)), isMalformed };
}

function decoderOf(dialect: AnswerDialect, api: FactReaders): EventDecoder {
  const answer = new AnswerBuilder();
  const read = dialect.readStream(answer);
  const stream = api.readStream({});
  let id: string | undefined;
  let started = false;

  /** The `start` waits for the model's name, which Azure leaves out of its first chunk, but no longer than content. */
  function opened(events: AnswerEvent[]): AnswerEvent[] {
    if (started) return events;
    const facts = stream.facts();
    started = facts.model !== undefined || events.length > 0;
    return started ? [startOf(id, facts), ...events] : events;
  }

  return {
    decode(data) {
      if (!isObject(data)) return [];
      stream.read(data, undefined);
      id ??= text(dialect.idIn(data));
      read(data);
      return opened(answer.take());
    },
    text(words) {
      answer.text(words);
      return opened(answer.take());
    },
    finish: () => opened(remainderOf(answer, stream.facts(), dialect)),
  };
}

function startOf(id: unknown, { model = "", usage }: AnswerFacts): AnswerEvent {
  return { type: "start", id: text(id)?.replace(/^(msg_|resp_|chatcmpl-)/, "") ?? randomId(), model, usage };
}

const stopIn = ({ stopReason }: AnswerFacts, dialect: AnswerDialect) =>
  stopReason === undefined ? "end" : dialect.stopOf(stopReason);

function remainderOf(answer: AnswerBuilder, facts: AnswerFacts, dialect: AnswerDialect): AnswerEvent[] {
  const { stopReason, usage } = facts;
  const reported = stopIn(facts, dialect);
  const stop = answer.finish(
    (answer.refused ? "refusal" : reported) ?? cannotCarry(`an answer that stopped with ${identifier(stopReason)}`),
  );
  return [...answer.take(), { type: "end", stop, usage }];
}
