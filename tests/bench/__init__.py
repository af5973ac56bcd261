"""The benchmark's driver. Its measuring code is web/bench; docs/performance.md gives the method."""
