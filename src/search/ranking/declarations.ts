// Recognises the lines that declare a name, in the common languages. Regular expressions are enough for ranking: they
// need no grammar, and a mistake only moves a file up or down.

/** Only this much of a line is tested, which also bounds the backtracking. */
const MAX_LENGTH = 200;
const WORD = "[A-Za-z0-9_$]+";
const TYPE = String.raw`[A-Za-z_][A-Za-z0-9_:<>,.?\[\]]*[ \t*&]+`;
const TYPE_KEYWORDS =
  "class|struct|enum|union|interface|trait|type|typealias|newtype|data|record|object|module|defmodule|protocol";
const FUNCTION_KEYWORDS = "function|func|fun|fn|def|defp|defmacro|defn|define|sub|macro_rules!";
const MODIFIERS = "public|private|protected|internal|static|async|override|readonly|abstract|virtual|get|set";
const LEAD = String.raw`^[ \t]*(?:[a-z@#][A-Za-z_()]* +)*[#(]?`;

const EXPORTS = /^(pub use|export( type)? \{)/;
const COMMENT = /^\s*(\/\/|\/?\*|#(?!\s*define)|--|;|<!--)/;
const STATEMENT =
  /^\s*(\}\s*)?(return|else|if|for|while|switch|case|catch|await|yield|throw|new|go|defer|import|from|assert|use|with|match)\b/;

interface DeclaredNames {
  /** One name, unless the line is a list of exports. */
  names: string[];
  /** From 0 to 1: how likely it is to be what someone means by the name. A type is, and a local variable is not. */
  strength: number;
}

/** Each form is valid both in ripgrep and in JavaScript. The first that matches decides. */
function formsOf(name: string): [source: string, strength: number][] {
  return [
    // class Name(Base):, type Name struct {, but not C's `struct name *pointer` or `struct name;`
    [
      String.raw`${LEAD}(?:${TYPE_KEYWORDS}) +(?:[A-Z_]+_[A-Z_]+ +)?(?:${WORD}(?:\.|::))*${name}(?: *[({<=:\[]|[ \t]*$| +(?:extends|implements|struct|interface|func|where|do|with|final)\b)`,
      1,
    ],
    // Go's `type Name int`
    [`^type +${name} +[^ ]`, 1],
    // typedef int name;, } name;, and Rust's `struct Name;`
    [String.raw`^(?:typedef [^(]*[ *]|typedef [^(]*\(\*|\} *|pub struct )${name} *[;)]`, 0.9],
    // func (r *T) Name(, def self.name, fun <T> List<T>.name(, #define NAME
    [
      String.raw`${LEAD}(?:${FUNCTION_KEYWORDS})[ \t*]+(?:\([^()]*\) *|<[^()]*> *)?(?:[A-Za-z0-9_<>]+[.:])*${name}(?:[^A-Za-z0-9_$.]|$)`,
      0.8,
    ],
    // const name =, at the top level or exported
    [
      String.raw`^(?:[ \t]*(?:export|pub|public) +)?(?:const|let|var|val|static) +(?:mut +)?${name} *(?:[:=]|[A-Za-z*\[][^ (]*(?: =|$))`,
      0.7,
    ],
    // int *name(void), and any method that opens its body or has a modifier
    [String.raw`^(?:${TYPE})*(?:${WORD}::)*${name} ?\((?:[^;"']*[,{]|[^;"']*[ *][^;"']*\)|void\)|)$`, 0.8],
    [String.raw`^[ \t]+(?:${TYPE})*${name}(?:<[^()]*>)?\([^;"'()]*\)[^;=()]*\{`, 0.7],
    [String.raw`^[ \t]*(?:(?:${MODIFIERS}) +)+(?:<[^()]*> +)?(?:${TYPE})*${name} *[(<]`, 0.7],
    // name: function, name = (a) =>, NAME = 1 at the top level, and Haskell's `name ::`
    [String.raw`^[ \t]*(?:${WORD}\.)*${name} *[:=] *(?:async *)?(?:function|\([^()]*\)[^()]*=>)`, 0.7],
    [`^${name} *(?:(?::[^=]*)?=[^=]|:: )`, 0.6],
    // A name that is declared elsewhere and exported from here
    [String.raw`^(?:pub use|export(?: type)? \{)(?:[^=(]*[ {:,])?${name}(?:[,;]| ?\})`, 0.5],
    // Fields, members of an enum or a const block, and local variables
    [
      String.raw`^[ \t]+(?:(?:${MODIFIERS}) +(?:${TYPE})*|(?:const|let|var|val) +)${name} *[=:;{]|^[ \t]+${name} += `,
      0.25,
    ],
  ];
}

const FORMS = formsOf(String.raw`([A-Za-z_$\x80-\uffff][\w$\x80-\uffff]*)`).map(([source, strength]) => ({
  form: new RegExp(source),
  strength,
}));

/** A regex for ripgrep that matches the lines which may declare a name that matches `name`. */
export function declarationRegex(name: string, minStrength = 0): string {
  const sources = formsOf(`(?:${name})`).flatMap(([source, strength]) => (strength >= minStrength ? source : []));
  // Matching bytes, not characters, is ten times as fast.
  return `(?-u)${sources.join("|")}`;
}

export function isCommentLine(line: string): boolean {
  return COMMENT.test(line);
}

export function declarationIn(line: string): DeclaredNames | undefined {
  if (isCommentLine(line) || STATEMENT.test(line)) return undefined;
  const start = line.slice(0, MAX_LENGTH);
  for (const { form, strength } of FORMS) {
    const match = form.exec(start);
    if (match)
      return {
        names: EXPORTS.test(start) ? (start.match(/[\w$]+(?=[,;]| ?\})/g) ?? []) : [(match[1] ?? match[2]) as string],
        strength,
      };
  }
  return undefined;
}
