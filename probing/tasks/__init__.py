"""One module a task: stimuli → clozes, and their scores → items and figures."""

# Named and not imported, so that `probe --help` can list them without loading pandas.
TASKS = {
    "tsv": "probing.tasks.verification:TASK",
    "cbi": "probing.tasks.induction:TASK",
}
