// One small file a language. `symbols` gives each one's first and last line; `outline` is the rows, without the selector.
export const SAMPLES = {
  "a.ts": {
    text: `import { x } from "x";
/** About k. */
export const k = () => 1;
export const LIMIT = 5; // why
@Component({
  selector: "a",
})
export class Box<T> {
  size = 0;
  // About open.
  @log
  open(
    force: boolean, // really
  ): void {
    const local = 1;
    function inner() {}
  }
  get lid() { return 1; }
  set lid(value) {}
  #onClick = () => {
    this.open(true);
  };
}
export interface Shape {
  sides: number;
  area(): number;
}
namespace A.B {
  export enum Colour {
    Red,
    Blue = 2,
  }
}
export default function () {
  return LIMIT;
}
`,
    outline: `3 export const k = () => …
4 export const LIMIT = 5;
5 @Component({ …
8 export class Box<T> { …
11   @log
12   open(
13     force: boolean,
14   ): void { …
16     function inner() { …
18   get lid() { …
19   set lid(value) { …
20   #onClick = () => { …
24 export interface Shape { …
26   area(): number;
28 namespace A.B { …
29   export enum Colour { …
34 export default function () { …`,
    symbols: {
      k: [3, 3],
      Box: [5, 23],
      "Box.size": [9, 9],
      "Box.open": [11, 17],
      "open.inner": [16, 16],
      "Box.lid#2": [19, 19],
      "Box.#onClick": [20, 22],
      "Shape.sides": [25, 25],
      "A.B.Colour": [29, 32],
      "Colour.Blue": [31, 31],
      default: [34, 36],
    },
  },
  "a.tsx": {
    text: `export const Button = memo(({ label }: Props) => {
  return <b>{label}</b>;
});
export function App() {
  return <Button label="x" />;
}
`,
    outline: `1 export const Button = memo(({ label }: Props) => { …
4 export function App() { …`,
    symbols: { Button: [1, 3], App: [4, 6] },
  },
  "a.js": {
    text: `const fs = require("fs");
const a = 1,
  b = 2;
function Queue() {}
Queue.prototype.push = function (item) {
  return <i>{item}</i>;
};
exports.api = {
  get(id) {},
  "put-it": async () => {
  },
};
`,
    outline: `2 const a = 1,
3   b = 2;
4 function Queue() { …
5 Queue.prototype.push = function (item) { …
9   get(id) { …
10   "put-it": async () => { …`,
    symbols: { fs: [1, 1], b: [3, 3], Queue: [4, 4], "Queue.push": [5, 7], "api.get": [9, 9], "put-it": [10, 11] },
  },
  "a.py": {
    text: `LIMIT = 5
# About Box.
@dataclass
class Box:
    """def fake(): pass"""
    size: int = 0

    class Lid:
        async def open(self,
                       force=False):  # why
            def inner(): return 1
            return inner

def open(): pass
`,
    outline: `3 @dataclass
4 class Box: …
8     class Lid: …
9         async def open(self,
10                        force=False): …
11             def inner(): …
14 def open(): …`,
    symbols: { LIMIT: [1, 1], Box: [3, 12], "Box.size": [6, 6], "Lid.open": [9, 12], inner: [11, 11], open: [14, 14] },
  },
  "a.go": {
    text: `package a

const (
	Red = iota
	Blue
)

// About List.
type List[T any] struct {
	next *List[T]
}

type Sizer interface {
	Len() int
}

func (l *List[T]) Len() int {
	var n = 1
	return n
}

var a, b = 1, 2
`,
    outline: `3 const ( …
9 type List[T any] struct { …
13 type Sizer interface { …
14 	Len() int
17 func (l *List[T]) Len() int { …
22 var a, b = 1, 2`,
    symbols: {
      Blue: [5, 5],
      List: [9, 11],
      "List.next": [10, 10],
      "List.Len": [17, 20],
      "(*List).Len": [17, 20],
      b: [22, 22],
    },
  },
  "a.rs": {
    text: `/// About Stack.
#[derive(Debug)]
pub struct Stack<T> {
    len: usize,
}
impl<T> Stack<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }
}
impl<T> fmt::Display for &Stack<T> {
    fn fmt(&self) {}
}
mod tests {
    macro_rules! check {
        () => {};
    }
}
`,
    outline: `2 #[derive(Debug)]
3 pub struct Stack<T> { …
6 impl<T> Stack<T> { …
7     #[inline]
8     pub fn len(&self) -> usize { …
12 impl<T> fmt::Display for &Stack<T> { …
13     fn fmt(&self) { …
15 mod tests { …
16     macro_rules! check { …`,
    symbols: {
      Stack: [2, 5],
      "Stack#2": [6, 11],
      "Stack.len": [7, 10],
      "Stack::fmt": [13, 13],
      "tests.check": [16, 18],
    },
  },
  "A.java": {
    text: `package a;
/** About A. */
public class A {
  private int x, y;
  A() {}
  @Override
  public String toString() {
    return "a";
  }
  enum Kind {
    ONE;
    void run() {}
  }
}
`,
    outline: `3 public class A { …
5   A() { …
6   @Override
7   public String toString() { …
10   enum Kind { …
12     void run() { …`,
    symbols: {
      A: [3, 14],
      "A.A": [5, 5],
      y: [4, 4],
      "A#toString": [6, 9],
      "Kind.ONE": [11, 11],
      "A.Kind.run": [12, 12],
    },
  },
  "a.c": {
    text: `#define MAX(a, b) \\
	((a) > (b) ? (a) : (b))
typedef struct node {
	int (*visit)(void);
} node_t;
static char *name(int id);
static int __init
start(void)
{
#ifdef FAST
	if (fast) {
#else
	if (slow) {
#endif
	}
}
static char *name(int id) { return 0; }
SYSCALL_DEFINE1(close, unsigned int, fd)
{
	return 0;
}
`,
    outline: `1 #define MAX(a, b) \\ …
3 typedef struct node { …
5 } node_t;
6 static char *name(int id);
7 static int __init
8 start(void) …
17 static char *name(int id) { …
18 SYSCALL_DEFINE1(close, unsigned int, fd) …`,
    symbols: {
      MAX: [1, 2],
      node: [3, 5],
      node_t: [3, 5],
      visit: [4, 4],
      name: [17, 17],
      "name#1": [6, 6],
      start: [7, 16],
      close: [18, 21],
    },
  },
  "a.h": {
    text: `namespace geo {
class EXPORT Point : public Base {
  Q_OBJECT
 public:
  Point() : x(0) {}
  ~Point();
  bool operator ==(const Point &) const;
  operator bool() const { return x; }
  int x;
};
template <typename T>
T &Grid<T>::at(int i) {
  return cells[i];
}
}
TEST(Points, AreEqual) {
}
`,
    outline: `1 namespace geo { …
2 class EXPORT Point : public Base { …
5   Point() …
6   ~Point();
7   bool operator ==(const Point &) const;
8   operator bool() const { …
11 template <typename T>
12 T &Grid<T>::at(int i) { …
16 TEST(Points, AreEqual) { …`,
    symbols: {
      Point: [2, 10],
      "Point::Point": [5, 5],
      "~Point": [6, 6],
      "operator==": [7, 7],
      "operator bool": [8, 8],
      "geo::Grid::at": [11, 14],
      "Points.AreEqual": [16, 17],
    },
  },
  "A.cs": {
    text: `namespace Shop.Core;

[Serializable]
public record Cart {
    int count;
    public int Total { get; set; }
    [Obsolete]
    public void Add(int n) => count += n;
    public static Cart operator +(Cart a, Cart b) {
        return a;
    }
}
`,
    outline: `1 namespace Shop.Core …
3 [Serializable]
4 public record Cart { …
6     public int Total { …
7     [Obsolete]
8     public void Add(int n) …
9     public static Cart operator +(Cart a, Cart b) { …`,
    symbols: { "Shop.Core.Cart": [3, 12], count: [5, 5], Total: [6, 6], "Cart.Add": [7, 8], "operator+": [9, 11] },
  },
  "a.rb": {
    text: `module Shop
  HELP = <<~TEXT
    def fake; end
  TEXT
  # About Cart.
  class Cart < Base
    def self.build(x)
      new
    end
    private def empty?
    end
    class << self
      def all = []
    end
  end
end
`,
    outline: `1 module Shop …
2   HELP = <<~TEXT …
6   class Cart < Base …
7     def self.build(x) …
10     private def empty? …
12     class << self …
13       def all = …`,
    symbols: {
      HELP: [2, 4],
      "Shop::Cart": [6, 15],
      "Cart.build": [7, 9],
      "Cart#empty?": [10, 11],
      "Cart.all": [13, 13],
    },
  },
  "a.php": {
    text: `<?php
namespace App;
#[Entity]
final class User {
    const ROLE = "a";
    private $name;
    public function name(): string
    {
        return $this->name;
    }
}
function helper() {}
`,
    outline: `2 namespace App;
3 #[Entity]
4 final class User { …
5     const ROLE = "a";
7     public function name(): string …
12 function helper() { …`,
    symbols: {
      User: [3, 11],
      "User::ROLE": [5, 5],
      $name: [6, 6],
      "User.name": [7, 10],
      "helper()": [12, 12],
    },
  },
  "a.sh": {
    text: `readonly TOP=/tmp
# About build.
build() {
  local n=1
}
function clean-up {
  rm -r "$TOP/x"
}
`,
    outline: `3 build() { …
6 function clean-up { …`,
    symbols: { TOP: [1, 1], build: [3, 5], "clean-up": [6, 8] },
  },
  "a.md": {
    text: `---
title: no heading
---
# Guide

## Install v1.2 ##

\`\`\`sh
# no heading
\`\`\`

### Linux
Text.

Usage
-----
More.
`,
    outline: `4 # Guide …
6 ## Install v1.2 ## …
12 ### Linux …
15 Usage …`,
    symbols: { Guide: [4, 17], "Install v1.2": [6, 13], "### Linux": [12, 13], "Guide.Usage": [15, 17] },
  },
};

export const FILES = Object.fromEntries(Object.entries(SAMPLES).map(([name, { text }]) => [name, text]));

/** An outline's rows, with a space after each number, and its closing selector. */
export function splitOutline({ content }) {
  const [rows, selector] = content.split("\nRead the folded lines with ");
  return { rows: rows.replace(/^(\d+)\t/gm, "$1 "), selector };
}

export const functions = (count) =>
  Array.from({ length: count }, (_, n) => `function f${n}(a) {\n  const b = a + ${n};\n  return b;\n}\n`).join("");
