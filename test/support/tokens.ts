// A rough lexer for any language, with which a check can judge a rewrite without tree-sitter.
const TOKEN = /"""[\s\S]*?"""|`[^`]*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?:\/\/|# ).*|\w+|\S/g;

/** Strings and line comments are whole tokens, so a change of the white space in one, or at its end, shows. */
export function tokensOf(code: string): string[] {
  return code.match(TOKEN) ?? [];
}
