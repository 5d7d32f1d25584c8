import js from "@eslint/js";
import html from "eslint-plugin-html";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc", "write"];

export default [
  js.configs.recommended,
  {
    files: ["**/*.js", "**/obs.html"],
    plugins: { html },
    // OBS 28 to 30 embed Chromium 103.
    languageOptions: { ecmaVersion: 2022, globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({ property, message: "Names must stay text: use dom.js." })),
      ],
    },
  },
];
