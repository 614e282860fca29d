"""The library and the command. It computes, and never draws: docs/layout.md has the map."""
