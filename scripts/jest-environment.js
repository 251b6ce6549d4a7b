/** Jest's Node environment, with an ordinary global object. */
import vm from "node:vm";
import { TestEnvironment } from "jest-environment-node";

// Jest puts a proxy behind each global name, even Math, which makes the code under test up to ten times slower.
export default class PlainEnvironment extends TestEnvironment {
  constructor(...args) {
    const { createContext } = vm;
    vm.createContext = () => createContext(vm.constants.DONT_CONTEXTIFY);
    super(...args);
    vm.createContext = createContext;
  }
}
