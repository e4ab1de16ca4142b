// TEMPORARY: use dropTextOfChanged in search/documents/documents.ts. A grep prepares its own documents.
export { dropTextOfChanged, prepareDocuments } from "../../search/documents/documents.ts";
