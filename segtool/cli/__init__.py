"""The commands: the only code that knows click, tqdm, the terminal and exit codes."""
