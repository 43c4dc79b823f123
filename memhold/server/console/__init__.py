"""The web console. Its pages call the same use cases as the tools do. See docs/console.md."""
