/** Minifies every chunk, and the core harder: it has to stay under 60 kB gzipped. test/dist.test.ts checks the result. */

import { minify as terser } from "terser";
import { minifySync, type Plugin } from "vite";
import { shortNames } from "./short-names.ts";

export function minify(sourceFolder: string): Plugin {
  const { files, short } = shortNames(sourceFolder);
  const mangleProps = {
    include: new RegExp(`^(${Object.keys(short).join("|")})$`),
    cache: short,
    quoted: true,
  };
  return {
    name: "minify",
    enforce: "post",
    transform(code, id) {
      if (!files.has(id)) return null;
      return minifySync(`${id}.js`, code, { module: true, compress: false, mangle: false, mangleProps }).code;
    },
    async renderChunk(code, { name, fileName }) {
      const oxc = (source: string) => minifySync(fileName, source, { module: true }).code;
      if (name !== "core") return oxc(code);
      // Terser finds another 0.6 kB, but Oxc's names for variables compress better.
      const compress = {
        passes: 3,
        pure_getters: true,
        keep_fargs: false,
        unsafe_arrows: true,
        unsafe_methods: true,
      };
      return oxc((await terser(oxc(code), { module: true, ecma: 2020, compress })).code as string);
    },
  };
}
