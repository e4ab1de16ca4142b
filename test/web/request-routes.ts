// Fetches over the routes given as JSON, and prints the text and notes.
import { requestWithFallback } from "../../src/web/http/download.ts";

const routes = JSON.parse(process.argv[2], (key, value) => (key === "url" || key === "proxy" ? new URL(value) : value));
const notes = [];
const { bytes } = await requestWithFallback(routes, { signal: new AbortController().signal, headers: {} }, notes);
console.log(JSON.stringify({ text: bytes.toString(), notes }));
