"""`make bench`: the collection beside what an operator would write by hand. docs/performance.md has the method."""
