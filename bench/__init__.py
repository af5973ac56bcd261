"""`make bench`: the Python files drive, and the TypeScript ones measure. See docs/performance.md."""
