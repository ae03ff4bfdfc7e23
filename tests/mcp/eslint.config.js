import js from "../../ui/node_modules/@eslint/js/src/index.js";
import globals from "../../ui/node_modules/globals/index.js";

export default [js.configs.recommended, { languageOptions: { globals: globals.node } }];
