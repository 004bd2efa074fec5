"""Options that make each method train in a moment. A method that is not listed runs with its defaults."""

QUICK_OPTIONS = {
    "proto": {"epochs": 4, "tasks_per_epoch": 10},
    "maml": {"hidden": 64, "epochs": 10, "tasks_per_epoch": 4},
    "relation": {"epochs": 40, "queries": 3},
    "matching": {"hidden": 400, "epochs": 3, "tasks_per_epoch": 8},
    "supervised": {"hidden": 64, "epochs": 8, "batch_size": 16},
}
