"""Renders chat templates. A template is a stranger's program, so it runs in a process of its own."""
