// The tasks that can run in a child process. Each layer exports its own from its `tasks.ts`, and the types here let the
// compiler check every task's name, input and result.

export const TASK_MODULES = {
  code: () => import("./code/tasks.ts"),
  edit: () => import("./edit/tasks.ts"),
  formats: () => import("./formats/tasks.ts"),
  web: () => import("./web/tasks.ts"),
};

type Modules = { [Layer in keyof typeof TASK_MODULES]: Awaited<ReturnType<(typeof TASK_MODULES)[Layer]>> };

/** `layer/export`, such as `code/outline`. */
export type TaskName = { [Layer in keyof Modules]: `${Layer}/${keyof Modules[Layer] & string}` }[keyof Modules];

type Task<Name> = Name extends `${infer Layer extends keyof Modules}/${infer Export}`
  ? Modules[Layer][Export & keyof Modules[Layer]]
  : never;

export type TaskInput<Name> = Task<Name> extends (input: infer Input, ...rest: never) => unknown ? Input : never;
export type TaskOutput<Name> = Task<Name> extends (...args: never) => infer Output ? Awaited<Output> : never;
