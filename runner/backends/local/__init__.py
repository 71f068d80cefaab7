"""The fleet on this machine: SQLite queues, a folder and child processes."""
