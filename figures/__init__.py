"""The figures of both papers, the measurements behind docs/claims.md, and the README's picture."""
