/** The terminals of `%import common`, as patterns. */

const { raw } = String;
const SIGN = "[+-]?";
const INT = "[0-9]+";
const EXPONENT = `[eE]${SIGN}${INT}`;
const DECIMAL = raw`(${INT}\.[0-9]*|\.${INT})`;
const FLOAT = `(${INT}${EXPONENT}|${DECIMAL}(${EXPONENT})?)`;
const NUMBER = `(${INT}|${DECIMAL})(${EXPONENT})?`;

export const COMMON = new Map(
  Object.entries({
    DIGIT: "[0-9]",
    HEXDIGIT: "[0-9a-fA-F]",
    INT,
    SIGNED_INT: SIGN + INT,
    DECIMAL,
    _EXP: EXPONENT,
    FLOAT,
    SIGNED_FLOAT: SIGN + FLOAT,
    NUMBER,
    SIGNED_NUMBER: SIGN + NUMBER,
    _STRING_INNER: ".*?",
    _STRING_ESC_INNER: raw`([^\\\n]|\\.)*?`,
    ESCAPED_STRING: raw`"([^"\\\n]|\\.)*"`,
    LCASE_LETTER: "[a-z]",
    UCASE_LETTER: "[A-Z]",
    LETTER: "[a-zA-Z]",
    WORD: "[a-zA-Z]+",
    CNAME: "[_a-zA-Z][_a-zA-Z0-9]*",
    WS_INLINE: "[ \t]+",
    WS: "[ \t\f\r\n]+",
    CR: "\r",
    LF: "\n",
    NEWLINE: "(\r?\n)+",
    SH_COMMENT: "#.*",
    CPP_COMMENT: "[/]/.*",
    C_COMMENT: raw`[/]\*([^*]|\*+[^*/])*\*+/`,
    SQL_COMMENT: "--.*",
  }),
);
