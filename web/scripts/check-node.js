// Exits with 1 if this Node is too old for Vite, so that the build can bring its own.
const [major, minor] = process.versions.node.split(".").map(Number);
process.exitCode = major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19) ? 0 : 1;
