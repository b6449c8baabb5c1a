import type { Codec } from "../../neutral/codec.js";
import { answerReaders } from "../../neutral/reading.js";
import type { FactReaders } from "../../wire-api.js";
import { schemasIn } from "./declared-schemas.js";
import { answers } from "./read-answer.js";
import { readRequest } from "./read-request.js";
import { appendTurns, fitTo, withoutSignatures } from "./same-api.js";
import { fitSchemas } from "./schemas.js";
import { MessagesEncoder, resume, writeAnswer } from "./write-answer.js";
import { writeRequest } from "./write-request.js";

export const messagesCodec = (readers: FactReaders): Codec => ({
  readRequest,
  writeRequest,
  ...answerReaders(answers, readers),
  schemasIn,
  writeAnswer,
  encoder: () => new MessagesEncoder(),
  resume,
  appendTurns,
  withoutSignatures,
  fitTo,
  fitSchemas,
});
