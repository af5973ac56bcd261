// Leaves in dist/types only what the entries reach, with imports that Node's resolution also follows.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

const RELATIVE_IMPORT = /(from |import\()"(\.[^"]*?)(?:\.[jt]s)?"/g;
const TYPES = resolve("dist/types");

const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
const reached = new Set(Object.values(exports).flatMap(({ types }) => (types ? [resolve(types)] : [])));

for (const file of reached) {
  const text = readFileSync(file, "utf8").replace(RELATIVE_IMPORT, (_, keyword, target) => {
    const module = existsSync(join(dirname(file), `${target}.d.ts`)) ? target : `${target}/index`;
    reached.add(join(dirname(file), `${module}.d.ts`));
    return `${keyword}"${module}.js"`;
  });
  writeFileSync(file, text);
}
for (const name of readdirSync(TYPES, { recursive: true })) {
  if (name.endsWith(".d.ts") && !reached.has(join(TYPES, name))) rmSync(join(TYPES, name));
}
