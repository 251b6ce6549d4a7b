import { types } from "node:util";

process.env.REINS_LOG ??= "silent";

// Jest runs each file in a realm of its own, where an error from Node's core is no `instanceof Error`.
Object.defineProperty(Error, Symbol.hasInstance, {
  value(value) {
    return (
      (this === Error && types.isNativeError(value)) ||
      Function.prototype[Symbol.hasInstance].call(this, value)
    );
  },
});
