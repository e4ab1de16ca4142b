// TEMPORARY: use refusal in policy.ts
export { refusal } from "./policy.ts";
