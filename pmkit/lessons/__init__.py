"""The tasks of each lesson, with their hints and solutions. `load_tasks` loads a module."""
