// Builds the package for `npm pack` and for an install from git, where nothing is set up yet.
import { execSync } from "node:child_process";
import { copyFileSync, existsSync } from "node:fs";

const web = new URL("..", import.meta.url);
// `npm pack --json` owns standard output.
const run = (command) => execSync(command, { cwd: web, stdio: ["ignore", process.stderr, process.stderr] });

if (!existsSync(new URL("node_modules/vite", web))) {
  // The flags of the npm that started us are inherited; these undo the ones that would get in the way.
  // --legacy-peer-deps leaves out the optional peers, which the lock file has for the tests.
  run(
    "npm ci --prefix . --workspaces=false --include=dev --legacy-peer-deps --ignore-scripts --no-global --no-dry-run --no-audit",
  );
}
run("npm run build --prefix . --no-global");
for (const name of ["LICENSE", "README.md"]) copyFileSync(new URL(`../${name}`, web), new URL(name, web));
