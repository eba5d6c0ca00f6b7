"""Speed, memory and accuracy figures. docs/engine.md holds the results."""
