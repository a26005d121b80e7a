"""The worker. Its text is sent down a pipe, so it needs nothing but Python 3.7. See docs/architecture.md."""
