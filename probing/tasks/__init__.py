"""One module a task: stimuli → scores → items and figures."""

# Named and not imported, so that `probe --help` can list them without loading pandas.
TASKS = {
    "tsv": "probing.tasks.verification:TASK",
    "cbi": "probing.tasks.induction:TASK",
    "bridge": "probing.tasks.bridge:TASK",
    "twoway": "probing.tasks.twoway:TASK",
    "rate": "probing.tasks.rating:TASK",
}
