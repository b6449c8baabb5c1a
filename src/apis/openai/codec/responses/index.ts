import type { Codec } from "../../../neutral/codec.js";
import { answerReaders } from "../../../neutral/reading.js";
import type { FactReaders } from "../../../wire-api.js";
import { fitSchemas } from "../schemas.js";
import { schemasIn } from "./declared-schemas.js";
import { repairHistory } from "./own-items.js";
import { answers } from "./read-answer.js";
import { readRequest } from "./read-request.js";
import { resume } from "./resume.js";
import { appendTurns, fitTo, outgrows, withoutSignatures } from "./same-api.js";
import { ResponsesEncoder, writeAnswer } from "./write-answer.js";
import { writeRequest } from "./write-request.js";

export const responsesCodec = (readers: FactReaders): Codec => ({
  readRequest,
  writeRequest,
  ...answerReaders(answers, readers),
  schemasIn,
  writeAnswer,
  encoder: (request) => new ResponsesEncoder(request),
  resume,
  appendTurns,
  withoutSignatures,
  fitTo,
  fitSchemas,
  outgrows,
  repairHistory,
});
