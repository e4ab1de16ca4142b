// TEMPORARY: use these in encoding.ts
export { type Encoder, loadEncoder, requireWellFormed, unknownEncodingError } from "./encoding.ts";
