"""Options that make each method train in a moment. A method that is not listed runs with its defaults."""

QUICK_OPTIONS = {
    "maml": {"hidden": 64, "epochs": 10, "tasks_per_epoch": 4},
}
