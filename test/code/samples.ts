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
  "a.kt": {
    text: `package a
const val LIMIT = 5
typealias Id = String
/** Doc. */
@Serializable
data class Box<T>(val size: Int) : Shape {
    var lid = 0
        get() = 1
    constructor() : this(1) {
    }
    init { }
    @Test
    fun open(force: Boolean): Int {
        val local = 1
        return local
    }
    companion object {
        fun make() = Box(1)
    }
}
enum class Colour { RED, BLUE }
object One {}
fun String.shout(): String = uppercase()
`,
    outline: `2 const val LIMIT = 5
3 typealias Id = String
5 @Serializable
6 data class Box<T>(val size: Int) : Shape { …
9     constructor() : this(1) { …
11     init { …
12     @Test
13     fun open(force: Boolean): Int { …
17     companion object { …
18         fun make() …
21 enum class Colour { …
22 object One { …
23 fun String.shout(): String …`,
    symbols: {
      LIMIT: [2, 2],
      Id: [3, 3],
      Box: [5, 20],
      "Box.lid": [7, 8],
      "Box.constructor": [9, 10],
      "Box.open": [12, 16],
      "Box.make": [18, 18],
      "Colour.BLUE": [21, 21],
      shout: [23, 23],
    },
  },
  "a.swift": {
    text: `let limit = 5
typealias Id = String
@MainActor
final class Box<T>: Shape {
    var size = 0
    var area: Int {
        size
    }
    init(size: Int) {
    }
    deinit {}
    subscript(i: Int) -> Int { i }
    func open(force: Bool) -> Int {
        let local = 1
    }
    static func == (a: Box, b: Box) -> Bool { true }
}
extension Box.In<Int> {
    func close() {}
}
protocol Shape {
    associatedtype U
    var sides: Int { get }
    func draw()
}
enum Colour { case red, blue(Int) }
`,
    outline: `1 let limit = 5
2 typealias Id = String
3 @MainActor
4 final class Box<T>: Shape { …
6     var area: Int { …
9     init(size: Int) { …
11     deinit { …
12     subscript(i: Int) -> Int { …
13     func open(force: Bool) -> Int { …
16     static func == (a: Box, b: Box) -> Bool { …
18 extension Box.In<Int> { …
19     func close() { …
21 protocol Shape { …
22     associatedtype U
23     var sides: Int { get }
24     func draw()
26 enum Colour { …`,
    symbols: {
      Id: [2, 2],
      Box: [3, 17],
      "Box.size": [5, 5],
      area: [6, 8],
      "Box.init": [9, 10],
      "Box.open": [13, 15],
      "Box.==": [16, 16],
      "Box.In.close": [19, 19],
      "Shape.sides": [23, 23],
      "Colour.blue": [26, 26],
    },
  },
  "a.scala": {
    text: `package a
val limit = 5
type Id = String
@deprecated
case class Box[T](size: Int) extends Shape {
  var lid = 0
  def open(force: Boolean): Int = {
    1
  }
}
trait Shape { def area: Int; val x: Int }
object Box:
  def make = Box(1)
  given o: Ord[Int] with
    def c = 1
end Box
enum Colour { case Red, Blue; case X(a: Int) }
extension (s: String)
  def shout = s
package object p { }
class T { test("a") { 1 } }
`,
    outline: `2 val limit = 5
3 type Id = String
4 @deprecated
5 case class Box[T](size: Int) extends Shape { …
7   def open(force: Boolean): Int = { …
11 trait Shape { … def area: Int;
12 object Box …
13   def make = …
14   given o: Ord[Int] with …
15     def c = …
17 enum Colour { …
18 extension (s: String) …
19   def shout = …
20 package object p { …
21 class T { … test("a") { …`,
    symbols: {
      limit: [2, 2],
      "Box#1": [4, 10],
      "Box.open": [7, 9],
      "Box#2": [12, 16],
      "Box.make": [13, 13],
      "Colour.Blue": [17, 17],
      shout: [19, 19],
      a: [21, 21],
    },
  },
  "a.dart": {
    text: `const limit = 5;
var x = 1, y = 2;
typedef Id = String;
/// Doc
@immutable
class Box<T> extends Shape {
  final int size;
  static const k = 1;
  Box(this.size);
  const Box.empty() : size = 0;
  factory Box.of() => Box(1);
  factory Box.r() = Other;
  @override
  int open(bool force) {
    void inner() {}
  }
  int get lid => 1;
  set lid(int v) {}
  bool operator ==(Object o) => true;
  void abs();
}
mixin M {}
extension E on String {}
enum Colour { red, blue }
@pragma('a')
void main() {
  test('a', () {});
}
`,
    outline: `1 const limit = 5;
2 var x = 1, y = 2;
3 typedef Id = String;
5 @immutable
6 class Box<T> extends Shape { …
9   Box(this.size);
10   const Box.empty() : size = 0;
11   factory Box.of() …
12   factory Box.r() = Other;
13   @override
14   int open(bool force) { …
15     void inner() { …
17   int get lid …
18   set lid(int v) { …
19   bool operator ==(Object o) …
20   void abs();
22 mixin M { …
23 extension E on String { …
24 enum Colour { …
25 @pragma('a')
26 void main() { …
27   test('a', () { …`,
    symbols: {
      y: [2, 2],
      Id: [3, 3],
      Box: [5, 21],
      "Box.size": [7, 7],
      "Box.Box": [9, 9],
      "Box.empty": [10, 10],
      "Box.of": [11, 11],
      "Box.r": [12, 12],
      "Box.open": [13, 16],
      "open.inner": [15, 15],
      "lid#2": [18, 18],
      "operator==": [19, 19],
      M: [22, 22],
      main: [25, 28],
      a: [27, 27],
    },
  },
  "a.lua": {
    text: `local M = {}
LIMIT = 5
--- Doc
function M.open(force)
  local n = 1
end
function M:close() end
local function helper() end
M.f = function(a)
  return 1
end
local t = { g = function() end }
describe("a", function() end)
`,
    outline: `1 local M = {}
2 LIMIT = 5
4 function M.open(force) …
7 function M:close() …
8 local function helper() …
9 M.f = function(a) …
12 local t = { g = function() end }
13 describe("a", function() …`,
    symbols: {
      LIMIT: [2, 2],
      "M.open": [4, 6],
      "M.close": [7, 7],
      helper: [8, 8],
      f: [9, 11],
      "t.g": [12, 12],
      a: [13, 13],
    },
  },
  "a.ex": {
    text: `defmodule A.Box do
  @limit 5
  defstruct [:size]
  @doc "x"
  @spec open(t) :: t
  def open(box) when is_map(box) do
    box
  end
  defp lid, do: 1
  def a + b, do: 1
  test "a", %{c: c} do
  end
end
defimpl Shape, for: Box do
end
`,
    outline: `1 defmodule A.Box do …
3   defstruct [:size]
5   @spec open(t) :: t
6   def open(box) when is_map(box) do …
9   defp lid, do: …
10   def a + b, do: …
11   test "a", %{c: c} do …
14 defimpl Shape, for: Box do …`,
    symbols: {
      "A.Box": [1, 13],
      limit: [2, 2],
      "Box.open": [5, 8],
      lid: [9, 9],
      "+": [10, 10],
      a: [11, 12],
      "Shape.Box": [14, 15],
    },
  },
  "a.zig": {
    text: `const std = @import("std");
pub const Box = struct {
    size: u8 = 0,
    pub fn open(self: Box) u8 {
        const local = 1;
    }
};
const Colour = enum { red, blue };
const E = error{ A };
extern fn f() void;
test "opens" {
}
`,
    outline: `2 pub const Box = struct { …
4     pub fn open(self: Box) u8 { …
8 const Colour = enum { …
9 const E = error{ …
10 extern fn f() void;
11 test "opens" { …`,
    symbols: {
      std: [1, 1],
      Box: [2, 7],
      "Box.size": [3, 3],
      "Box.open": [4, 6],
      "Colour.blue": [8, 8],
      opens: [11, 12],
    },
  },
  "a.m": {
    text: `#import <Foundation/Foundation.h>
@interface Box : NSObject <P> {
  int _a;
}
@property (nonatomic) NSString *size;
- (void)open:(BOOL)force with:(int)b;
@end
@implementation Box (Cat)
+ (id)make {
  int a = 1;
}
- (void)open:(BOOL)force with:(int)b {
}
@end
@protocol P
- (void)draw;
@end
typedef NS_ENUM(NSInteger, Colour) { Red, Blue };
`,
    outline: `2 @interface Box : NSObject <P> { …
5 @property (nonatomic) NSString *size;
6 - (void)open:(BOOL)force with:(int)b;
8 @implementation Box (Cat) …
9 + (id)make { …
12 - (void)open:(BOOL)force with:(int)b { …
15 @protocol P …
16 - (void)draw;
18 typedef NS_ENUM(NSInteger, Colour) { …`,
    symbols: {
      Box: [2, 7],
      "Box.size": [5, 5],
      "Box#2": [8, 14],
      "Box.make": [9, 11],
      "open:with:": [12, 13],
      "P.draw": [16, 16],
      "Colour.Blue": [18, 18],
    },
  },
  "a.tf": {
    text: `resource "aws_instance" "web" {
  ami = "a"
  lifecycle {
  }
}
locals {
  a = { b = 1 }
}
`,
    outline: `1 resource "aws_instance" "web" { …
3   lifecycle { …
6 locals { …
7   a = { b = 1 }`,
    symbols: { "aws_instance.web": [1, 5], "web.ami": [2, 2], "web.lifecycle": [3, 4], "locals.a": [7, 7] },
  },
  "a.css": {
    text: `:root { --a: 1; }
.a, .b > c:hover {
  color: red;
  & .d { }
}
@media (min-width: 1px) {
  .a { }
}
@keyframes spin { from { } }
@font-face { a: b }
@supports (a:b) { }
@layer base { }
`,
    outline: `1 :root { …
2 .a, .b > c:hover { …
4   & .d { …
6 @media (min-width: 1px) { …
7   .a { …
9 @keyframes spin { …
10 @font-face { …
11 @supports (a:b) { …
12 @layer base { …`,
    symbols: {
      "--a": [1, 1],
      ".a, .b > c:hover": [2, 5],
      "@media (min-width: 1px)": [6, 8],
      ".a": [7, 7],
      "@keyframes spin": [9, 9],
    },
  },
  "a.vue": {
    text: `<template>
  <p>function no() {}</p>
</template>
<script setup lang="ts" generic="T extends Array<string>">
const size = ref<number>(0);
function open(force: boolean) {
  size.value++;
}
</script>
<style>p { color: red }</style>
`,
    outline: `5 const size = ref<number>(0);
6 function open(force: boolean) { …`,
    symbols: { size: [5, 5], open: [6, 8] },
  },
  "a.svelte": {
    text: `<script module>
  export const limit = 5;
</script>
<script>
  function open() {
    count += 1;
  }
</script>
<button onclick={open}>Don't</button>
`,
    outline: `2   export const limit = 5;
5   function open() { …`,
    symbols: { limit: [2, 2], open: [5, 7] },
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
